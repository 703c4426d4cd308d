package dev.hashring.servers;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.function.UnaryOperator;

/** A TCP proxy on loopback that can transform replies, and change its target as DNS would. */
public final class LocalProxy implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final UnaryOperator<String> replyTransformer;
  private volatile int targetPort;

  /**
   * Starts a proxy to {@code target}.
   *
   * @param replyTransformer receives each chunk of a reply as Latin-1; it may block to delay the
   *     chunk
   */
  public LocalProxy(LocalRedis target, UnaryOperator<String> replyTransformer) throws IOException {
    this.replyTransformer = replyTransformer;
    setTarget(target);
    startDaemonThread(this::acceptConnections);
  }

  public String address() {
    return "redis://127.0.0.1:" + listener.getLocalPort();
  }

  /** Forwards new connections to {@code target}. Open connections keep their server. */
  public void setTarget(LocalRedis target) {
    targetPort = target.port();
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }

  private void acceptConnections() {
    try {
      while (true) {
        Socket client = listener.accept();
        Socket server = new Socket(InetAddress.getLoopbackAddress(), targetPort);
        startDaemonThread(() -> forwardBytes(client, server, UnaryOperator.identity()));
        startDaemonThread(() -> forwardBytes(server, client, replyTransformer));
      }
    } catch (IOException e) {
      // close() has closed the listener, or the target is unreachable.
    }
  }

  private static void forwardBytes(Socket from, Socket to, UnaryOperator<String> transformer) {
    try (from;
        to) {
      to.setTcpNoDelay(true);
      byte[] buffer = new byte[1 << 16];
      for (int byteCount; (byteCount = from.getInputStream().read(buffer)) > 0; ) {
        to.getOutputStream()
            .write(
                transformer
                    .apply(new String(buffer, 0, byteCount, ISO_8859_1))
                    .getBytes(ISO_8859_1));
      }
    } catch (IOException e) {
      // Closing both sockets propagates the disconnect to the other peer.
    }
  }

  private static void startDaemonThread(Runnable task) {
    Thread thread = new Thread(task);
    thread.setDaemon(true);
    thread.start();
  }
}
