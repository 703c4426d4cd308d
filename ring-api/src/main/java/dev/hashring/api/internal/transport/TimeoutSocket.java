package dev.hashring.api.internal.transport;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;

/**
 * A socket whose reads and writes both time out. Unlike the JDK's, it can detect that the server
 * has closed it, and can defer an interrupt, as it must while it sends other threads' calls. It
 * overrides only the methods of {@link Socket} that TLS needs. Not thread-safe, except for {@link
 * #close}.
 */
public final class TimeoutSocket extends Socket {
  /** A channel copies each write into a direct buffer of equal size, cached per thread. */
  private static final int MAX_WRITE_BYTES = 128 << 10;

  /** How often a wait checks whether the server has been replaced. */
  private static final long REPLACEMENT_CHECK_MILLIS = 50;

  /** A JVM's first lookup loads classes and libraries, which is not the server's fault. */
  private static final long MIN_LOOKUP_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final BooleanSupplier isServerReplaced;
  private final SocketChannel channel;
  private final Selector selector;
  private final SelectionKey selectionKey;
  private long timeoutNanos;
  private boolean interruptible = true;
  private boolean awaitingReply;
  private long lastWriteNanos;

  private TimeoutSocket(SocketChannel channel, Selector selector, BooleanSupplier isServerReplaced)
      throws IOException {
    this.isServerReplaced = isServerReplaced;
    this.channel = channel;
    this.selector = selector;
    selectionKey = channel.configureBlocking(false).register(selector, SelectionKey.OP_CONNECT);
    channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
    channel.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
    // Closing discards unsent data, so that an aborted request is not delivered later.
    channel.setOption(StandardSocketOptions.SO_LINGER, 0);
  }

  /**
   * Connects to the first of the IP addresses of {@code host} that accepts. This and every later
   * wait fails once {@code isServerReplaced} returns true.
   */
  public static TimeoutSocket connect(
      String host, int port, long timeoutNanos, BooleanSupplier isServerReplaced)
      throws IOException {
    IOException lastFailure = new ConnectException("the host has no IP address");
    for (InetAddress address : resolveHost(host, timeoutNanos)) {
      try {
        return connect(new InetSocketAddress(address, port), timeoutNanos, isServerReplaced);
      } catch (SocketException e) {
        lastFailure = e;
      }
    }
    throw lastFailure;
  }

  /** A DNS lookup has no timeout and ignores interrupts, so it runs on a thread of its own. */
  private static InetAddress[] resolveHost(String host, long timeoutNanos) throws IOException {
    FutureTask<InetAddress[]> lookup = new FutureTask<>(() -> InetAddress.getAllByName(host));
    Thread resolver = new Thread(lookup, "ring-resolver");
    resolver.setDaemon(true);
    resolver.start();
    try {
      return lookup.get(Math.max(timeoutNanos, MIN_LOOKUP_TIMEOUT_NANOS), TimeUnit.NANOSECONDS);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
    } catch (TimeoutException e) {
      throw new SocketTimeoutException("the DNS lookup timed out");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }

  private static TimeoutSocket connect(
      InetSocketAddress address, long timeoutNanos, BooleanSupplier isServerReplaced)
      throws IOException {
    SocketChannel channel = SocketChannel.open();
    Selector selector = null;
    try {
      selector = Selector.open();
      TimeoutSocket socket = new TimeoutSocket(channel, selector, isServerReplaced);
      socket.setWaitPolicy(timeoutNanos, true);
      for (boolean connected = channel.connect(address);
          !connected;
          connected = channel.finishConnect()) {
        socket.awaitReady(SelectionKey.OP_CONNECT, System.nanoTime());
      }
      return socket;
    } catch (IOException | RuntimeException e) {
      channel.close();
      if (selector != null) {
        selector.close();
      }
      throw e;
    }
  }

  /** Sets how long the server may make no progress, and whether an interrupt ends a wait. */
  public void setWaitPolicy(long timeoutNanos, boolean interruptible) {
    this.timeoutNanos = timeoutNanos;
    this.interruptible = interruptible;
  }

  /** Adds {@code nanos} to the timeout, until the next call of {@link #setWaitPolicy}. */
  public void extendTimeout(long nanos) {
    timeoutNanos += nanos;
  }

  boolean isServerReplaced() {
    return isServerReplaced.getAsBoolean();
  }

  /** Returns whether the server has closed this idle socket, or sent unsolicited data on it. */
  boolean isStale() {
    try {
      return channel.read(ByteBuffer.allocate(1)) != 0;
    } catch (IOException reset) {
      return true;
    }
  }

  @Override
  public InputStream getInputStream() {
    return new InputStream() {
      @Override
      public int read() throws IOException {
        byte[] buffer = new byte[1];
        return read(buffer, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(buffer[0]);
      }

      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        ByteBuffer buffer = ByteBuffer.wrap(bytes, offset, length);
        // No reply is available right after a write, so a read would waste a system call. The
        // timeout counts from the write, even if the reply is read much later.
        if (awaitingReply) {
          awaitingReply = false;
          awaitReady(SelectionKey.OP_READ, lastWriteNanos);
        }
        int count = channel.read(buffer);
        while (count == 0 && length > 0) {
          awaitReady(SelectionKey.OP_READ, System.nanoTime());
          count = channel.read(buffer);
        }
        return count;
      }
    };
  }

  @Override
  public OutputStream getOutputStream() {
    return new OutputStream() {
      @Override
      public void write(int b) throws IOException {
        write(new byte[] {(byte) b}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        for (int writtenBytes = 0; writtenBytes < length; ) {
          int count =
              channel.write(
                  ByteBuffer.wrap(
                      bytes,
                      offset + writtenBytes,
                      Math.min(MAX_WRITE_BYTES, length - writtenBytes)));
          writtenBytes += count;
          if (count == 0) {
            awaitReady(SelectionKey.OP_WRITE, System.nanoTime());
          }
        }
        awaitingReply = true;
        lastWriteNanos = System.nanoTime();
      }
    };
  }

  @Override
  public boolean isConnected() {
    return true;
  }

  @Override
  public int getPort() {
    return channel.socket().getPort();
  }

  @Override
  public InetAddress getInetAddress() {
    return channel.socket().getInetAddress();
  }

  @Override
  @SuppressWarnings("UnsynchronizedOverridesSynchronized")
  public int getSoTimeout() {
    return (int) TimeUnit.NANOSECONDS.toMillis(timeoutNanos);
  }

  @Override
  public int getSoLinger() {
    return 0;
  }

  /** Resets the connection without waiting, and aborts another thread's wait on it. */
  @Override
  @SuppressWarnings("UnsynchronizedOverridesSynchronized")
  public void close() {
    try (channel) {
      selector.close(); // A channel stays open while it is registered with a selector.
    } catch (IOException e) {
      // The socket is released regardless.
    }
  }

  private void awaitReady(int operation, long startNanos) throws IOException {
    long deadlineNanos = startNanos + timeoutNanos;
    boolean interrupted = false;
    try {
      selectionKey.interestOps(operation);
      while (true) {
        long remainingNanos = deadlineNanos - System.nanoTime();
        long remainingMillis = Math.max(1, (remainingNanos + 999_999) / 1_000_000);
        if (selector.select(ready -> {}, Math.min(remainingMillis, REPLACEMENT_CHECK_MILLIS)) > 0) {
          return;
        }
        interrupted |= Thread.interrupted();
        if (interrupted && interruptible) {
          throw new InterruptedIOException();
        } else if (isServerReplaced.getAsBoolean()) {
          throw new CallOutcome.ServerReplacedException();
        } else if (deadlineNanos - System.nanoTime() <= 0) {
          if (selector.selectNow(ready -> {}) > 0) {
            return; // This process was paused, and the server was on time.
          }
          throw new SocketTimeoutException("timed out");
        }
      }
    } catch (ClosedSelectorException | CancelledKeyException e) {
      throw new ClosedChannelException();
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
