package dev.hashring.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.hashring.servers.LocalServer;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A TCP proxy on loopback that can partition its clients from one server. A partition holds bytes
 * and delivers them when it heals, so a request that timed out can still be applied.
 *
 * <p>A connection's <i>signature</i> is the first bytes that its client has sent. It tells a
 * replica from a Sentinel or an application.
 */
final class PartitionProxy implements AutoCloseable {
  private static final int BACKLOG = 1024;
  private static final int SIGNATURE_LENGTH = 256;

  private final ServerSocket listener;
  private volatile int targetPort;
  private volatile String scheme = "redis";
  private volatile Predicate<String> isDelayed = signature -> false;
  private volatile Duration replyDelay = Duration.ZERO;
  private volatile Duration requestDelay = Duration.ZERO;
  private volatile @Nullable Consumer<String> requestObserver;

  // Guarded by this.
  private Predicate<String> isBlocked = signature -> false;
  private boolean holdsRequests;

  PartitionProxy(LocalServer server) {
    this();
    targetPort = server.port();
    scheme = server.address().split(":", 2)[0];
  }

  /** Creates a proxy for a server that must know the proxy's port before it starts. */
  PartitionProxy() {
    try {
      listener = new ServerSocket(0, BACKLOG, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    startDaemonThread(this::acceptConnections);
  }

  void setTargetPort(int port) {
    targetPort = port;
  }

  int getPort() {
    return listener.getLocalPort();
  }

  String getAddress() {
    return scheme + "://" + LocalServer.HOST + ":" + getPort();
  }

  /** Holds all replies, and also the requests if {@code isSymmetric}. */
  synchronized void startPartition(boolean isSymmetric) {
    blockConnections(signature -> true);
    holdsRequests = isSymmetric;
  }

  void healPartition() {
    blockConnections(signature -> false);
  }

  /** Holds the bytes of matching connections in both directions, until they no longer match. */
  synchronized void blockConnections(Predicate<String> signatureFilter) {
    isBlocked = signatureFilter;
    holdsRequests = true;
    notifyAll();
  }

  /** Delays each chunk that the server sends on a matching connection. */
  void delayConnections(Predicate<String> signatureFilter, Duration chunkDelay) {
    isDelayed = signatureFilter;
    replyDelay = chunkDelay;
  }

  /** Delays each request, together with those that are pipelined behind it. */
  void setRequestDelay(Duration delay) {
    requestDelay = delay;
  }

  /** Passes each chunk of requests to {@code observer}, as Latin-1. */
  void setRequestObserver(Consumer<String> observer) {
    requestObserver = observer;
  }

  @Override
  public void close() {
    healPartition();
    try {
      listener.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void acceptConnections() {
    while (!listener.isClosed()) {
      try {
        Socket client = listener.accept();
        startDaemonThread(() -> serveClient(client));
      } catch (IOException e) {
        // close() has closed the listener.
      }
    }
  }

  private void serveClient(Socket client) {
    try (client;
        Socket upstream = new Socket(InetAddress.getLoopbackAddress(), targetPort)) {
      AtomicReference<String> signature = new AtomicReference<>("");
      startDaemonThread(() -> forwardBytes(upstream, client, signature, /* isRequest= */ false));
      forwardBytes(client, upstream, signature, /* isRequest= */ true);
    } catch (IOException e) {
      // The server is down, which the client sees as a closed connection.
    }
  }

  private void forwardBytes(
      Socket source, Socket target, AtomicReference<String> signature, boolean isRequest) {
    try (source;
        target) {
      target.setTcpNoDelay(true);
      InputStream input = source.getInputStream();
      byte[] buffer = new byte[1 << 16];
      for (int length; (length = input.read(buffer)) > 0; ) {
        String previous = requireNonNull(signature.get());
        if (isRequest && previous.length() < SIGNATURE_LENGTH) {
          signature.set(
              previous + new String(buffer, 0, Math.min(length, SIGNATURE_LENGTH), ISO_8859_1));
        } else if (!isRequest && isDelayed.test(previous)) {
          Thread.sleep(replyDelay.toMillis());
        }
        if (isRequest && !requestDelay.isZero()) {
          Thread.sleep(requestDelay.toMillis());
          length += input.read(buffer, length, Math.min(input.available(), buffer.length - length));
        }
        Consumer<String> observer = requestObserver;
        if (isRequest && observer != null) {
          observer.accept(new String(buffer, 0, length, ISO_8859_1));
        }
        waitUntilHealed(requireNonNull(signature.get()), isRequest);
        target.getOutputStream().write(buffer, 0, length);
      }
    } catch (IOException | InterruptedException e) {
      // Closing both sockets propagates the disconnect.
    }
  }

  private synchronized void waitUntilHealed(String signature, boolean isRequest)
      throws InterruptedException {
    while (isBlocked.test(signature) && (holdsRequests || !isRequest)) {
      wait();
    }
  }

  private static void startDaemonThread(Runnable task) {
    Thread thread = new Thread(task);
    thread.setDaemon(true);
    thread.start();
  }
}
