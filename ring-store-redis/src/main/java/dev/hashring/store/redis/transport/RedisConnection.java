package dev.hashring.store.redis.transport;

import dev.hashring.api.internal.transport.ServerConnection;
import dev.hashring.api.internal.transport.TimeoutSocket;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.RedisInputStream;
import redis.clients.jedis.util.RedisOutputStream;

/**
 * Runs Jedis's RESP2 codec on a {@link TimeoutSocket}. Not thread-safe. Its socket must be closed
 * once a method has thrown.
 */
final class RedisConnection {
  /** Is notified when a reply is found to be large, and may throw to abort reading it. */
  interface LargeReplyListener {
    void onLargeReply() throws IOException;
  }

  private static final int BUFFER_BYTES = 16_384;

  final ServerAddress address;
  final TimeoutSocket socket;

  private final RedisInputStream in;
  private final RedisOutputStream out;
  private LargeReplyListener listener = () -> {};
  private long bytesUntilLargeReply;

  /** {@code streamSocket} is {@code socket} itself, or the TLS socket that wraps it. */
  private RedisConnection(ServerAddress address, TimeoutSocket socket, Socket streamSocket)
      throws IOException {
    this.address = address;
    this.socket = socket;
    in = new RedisInputStream(countReplyBytes(streamSocket.getInputStream()), BUFFER_BYTES);
    out = new RedisOutputStream(streamSocket.getOutputStream(), BUFFER_BYTES);
  }

  static RedisConnection open(
      ServerAddress server, boolean tls, long timeoutNanos, BooleanSupplier isDeposed)
      throws IOException {
    TimeoutSocket socket =
        TimeoutSocket.connect(server.host(), server.port(), timeoutNanos, isDeposed);
    try {
      return new RedisConnection(
          server,
          socket,
          tls ? TlsHandshake.wrapSocket(socket, server.host(), server.port()) : socket);
    } catch (IOException | RuntimeException e) {
      socket.close();
      throw e;
    }
  }

  /** Buffers {@code commands} until {@link #flush}, or until the buffer is full. */
  void writeCommands(List<RedisCommand> commands) throws IOException {
    try {
      for (RedisCommand command : commands) {
        Protocol.sendCommand(out, command.arguments);
      }
    } catch (JedisConnectionException e) {
      throw toIoException(e);
    }
  }

  void flush() throws IOException {
    out.flush();
  }

  /** Waits for a reply, and returns whether it starts with a RESP2 type. Consumes nothing. */
  boolean isNextReplyResp2() throws IOException {
    try {
      return "+-:$*".chars().anyMatch(type -> in.peek((byte) type));
    } catch (JedisConnectionException e) {
      throw toIoException(e);
    }
  }

  /** Reads {@code count} replies, with a {@link JedisDataException} for each error reply. */
  @SuppressWarnings("deprecation") // The replacement only adds pushes, which RESP2 lacks.
  List<@Nullable Object> readReplies(int count, LargeReplyListener listener) throws IOException {
    this.listener = listener;
    bytesUntilLargeReply = ServerConnection.LARGE_REPLY_BYTES;
    List<@Nullable Object> replies = new ArrayList<>(count);
    while (replies.size() < count) {
      try {
        replies.add(Protocol.read(in));
      } catch (JedisDataException error) {
        replies.add(error);
      } catch (JedisConnectionException e) {
        throw toIoException(e);
      }
    }
    return replies;
  }

  private static IOException toIoException(JedisConnectionException e) {
    return e.getCause() instanceof IOException cause ? cause : new IOException(e.getMessage(), e);
  }

  private InputStream countReplyBytes(InputStream source) {
    return new FilterInputStream(source) {
      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        if (bytesUntilLargeReply < 0) {
          bytesUntilLargeReply = Long.MAX_VALUE;
          listener.onLargeReply();
        }
        int count = source.read(bytes, offset, length);
        bytesUntilLargeReply -= count;
        return count;
      }
    };
  }
}
