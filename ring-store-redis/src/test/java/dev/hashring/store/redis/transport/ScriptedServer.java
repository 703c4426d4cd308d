package dev.hashring.store.redis.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;

/** A loopback server without threads. The test accepts, reads and replies step by step. */
final class ScriptedServer implements AutoCloseable {
  static final String RUN_ID = "run-1";
  static final String OK = "+OK\r\n";
  static final String INFO = encodeBulkString("# Server\r\nrun_id:" + RUN_ID + "\r\nhz:10\r\n");
  static final String PRIMARY = "*2\r\n" + encodeBulkString("role") + encodeBulkString("master");
  static final String REPLICA = "*2\r\n" + encodeBulkString("role") + encodeBulkString("replica");

  private static final int TIMEOUT_SECONDS = 20;

  private final ServerSocket listener;
  private final List<Socket> sockets = new ArrayList<>();

  ScriptedServer() throws IOException {
    listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    listener.setSoTimeout(TIMEOUT_SECONDS * 1000);
  }

  static String encodeBulkString(String value) {
    return "$" + value.length() + "\r\n" + value + "\r\n";
  }

  String getHost() {
    return listener.getInetAddress().getHostAddress();
  }

  int getPort() {
    return listener.getLocalPort();
  }

  Session accept() throws IOException {
    Socket socket = listener.accept();
    sockets.add(socket);
    return new Session(socket);
  }

  /** Accepts a connection, and replies to its handshake as a primary without a password. */
  Session acceptAsPrimary() throws IOException {
    return accept().expect("INFO server", "HELLO").reply(INFO, PRIMARY);
  }

  void assertNoPendingConnection() throws IOException {
    listener.setSoTimeout(1);
    assertThrows(SocketTimeoutException.class, this::accept);
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  /** The server's side of one connection. */
  static final class Session {
    private final Socket socket;
    private final BufferedReader reader;

    private Session(Socket socket) throws IOException {
      this.socket = socket;
      socket.setSoTimeout(TIMEOUT_SECONDS * 1000);
      socket.setTcpNoDelay(true);
      reader = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
    }

    /** Asserts the next commands, each given as its arguments joined by spaces. */
    Session expect(String... expectedCommands) throws IOException {
      for (String expected : expectedCommands) {
        List<String> arguments = new ArrayList<>();
        int argumentCount = Integer.parseInt(reader.readLine().substring(1));
        while (arguments.size() < argumentCount) {
          String lengthLine = reader.readLine();
          String argument = reader.readLine();
          assertEquals("$" + argument.length(), lengthLine);
          arguments.add(argument);
        }
        assertEquals(expected, String.join(" ", arguments));
      }
      return this;
    }

    Session reply(String... encodedReplies) throws IOException {
      socket.getOutputStream().write(String.join("", encodedReplies).getBytes(UTF_8));
      return this;
    }

    /** Asserts that the client disconnects without sending anything more. */
    void expectDisconnect() throws IOException {
      try {
        assertEquals(-1, reader.read());
      } catch (SocketException expected) {
        // The client closes with a TCP reset.
      }
    }

    /** Closes the connection, and waits until the client's TCP stack has acknowledged that. */
    void disconnect() throws IOException {
      socket.setSoLinger(true, TIMEOUT_SECONDS);
      socket.close();
    }
  }
}
