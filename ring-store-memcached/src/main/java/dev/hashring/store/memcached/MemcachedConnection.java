package dev.hashring.store.memcached;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.hashring.api.StoreException;
import dev.hashring.api.internal.transport.CallOutcome;
import dev.hashring.api.internal.transport.PipelinedCall;
import dev.hashring.api.internal.transport.ServerConnection;
import dev.hashring.api.internal.transport.TimeoutSocket;
import dev.hashring.store.memcached.MemcachedRequest.Item;
import dev.hashring.store.memcached.MemcachedRequest.WriteCommand;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Executes pipelines on one connection. All gets of a pipeline share one command, which comes last.
 * So the server has read the whole pipeline before it sends any value, and neither side can block
 * on a full socket buffer while the other does too.
 */
final class MemcachedConnection implements ServerConnection<MemcachedRequest> {
  private static final String HANDSHAKE_KEY = "ring-handshake";
  private static final String VALUE_PREFIX = "VALUE ";

  final TextProtocolStream stream;

  private final TimeoutSocket socket;
  private final MemcachedSettings settings;

  /** The distinct keys that the current pipeline reads, each with its item once that is found. */
  private Map<String, @Nullable Item> itemsByKey = Map.of();

  MemcachedConnection(MemcachedSettings settings, long timeoutNanos) throws IOException {
    this.settings = settings;
    socket = TimeoutSocket.connect(settings.host, settings.port, timeoutNanos, () -> false);
    stream = new TextProtocolStream(socket);
  }

  @Override
  public TimeoutSocket getSocket() {
    return socket;
  }

  /**
   * Sends a get, and authenticates only if the server rejects it. Credentials are sent as a set
   * command, so a server without authentication would store the password.
   */
  @Override
  public @Nullable CallOutcome performHandshake() throws IOException {
    String line = stream.sendCommand("get " + HANDSHAKE_KEY);
    if (line.startsWith("$") || line.startsWith("-")) {
      return new CallOutcome.ProtocolMismatch();
    } else if (!line.startsWith("CLIENT_ERROR")) {
      readItems(line, new HashMap<>(), Long.MAX_VALUE, () -> {});
      return null;
    }
    byte[] credentials = settings.credentials;
    if (credentials != null) {
      String command = "set " + HANDSHAKE_KEY + " 0 1 " + credentials.length;
      line = stream.sendCommand(command + "\r\n" + new String(credentials, ISO_8859_1));
    }
    return line.equals("STORED")
        ? null
        : new CallOutcome.HandshakeRejected(new StoreException(line));
  }

  @Override
  public void sendRequests(List<PipelinedCall<MemcachedRequest>> calls) throws IOException {
    itemsByKey = new LinkedHashMap<>();
    boolean needsCasValues = false;
    for (PipelinedCall<MemcachedRequest> call : calls) {
      for (WriteCommand write : call.request.writes) {
        stream.writeLine(write.line());
        if (write.data() != null) {
          stream.writeBlock(write.data());
        }
      }
      call.request.readKeys.forEach(key -> itemsByKey.put(key, null));
      needsCasValues |= call.request.needsCasValues;
    }
    if (!itemsByKey.isEmpty()) {
      stream.writeLine((needsCasValues ? "gets " : "get ") + String.join(" ", itemsByKey.keySet()));
    }
    stream.flush();
  }

  @Override
  public void receiveReplies(
      List<PipelinedCall<MemcachedRequest>> calls, long timeoutNanos, Runnable onLargeReply)
      throws IOException {
    Map<String, @Nullable Item> items = itemsByKey;
    itemsByKey = Map.of();
    List<List<@Nullable Object>> repliesByCall = new ArrayList<>(calls.size());
    for (PipelinedCall<MemcachedRequest> call : calls) {
      int writeCount = call.request.writes.size();
      List<@Nullable Object> replies = new ArrayList<>(writeCount + call.request.readKeys.size());
      while (replies.size() < writeCount) {
        replies.add(readWriteStatus());
      }
      repliesByCall.add(replies);
    }
    if (!items.isEmpty()) {
      readItems(stream.readLine(), items, (long) LARGE_REPLY_BYTES * calls.size(), onLargeReply);
    }
    for (int i = 0; i < calls.size(); i++) {
      for (String key : calls.get(i).request.readKeys) {
        repliesByCall.get(i).add(items.get(key));
      }
      calls.get(i).complete(new CallOutcome.Replied(repliesByCall.get(i)));
    }
  }

  private WriteStatus readWriteStatus() throws IOException {
    String line = stream.readLine();
    WriteStatus status = WriteStatus.parse(line);
    if (status == null) {
      throw createResponseException(line);
    }
    return status;
  }

  /** Reads the rest of a get's response, whose first line is {@code firstLine}. */
  private void readItems(
      String firstLine,
      Map<String, @Nullable Item> items,
      long largeReplyBytes,
      Runnable onLargeReply)
      throws IOException {
    long replyBytes = 0;
    for (String line = firstLine; !line.equals("END"); line = stream.readLine()) {
      // VALUE <key> <flags> <bytes> [<cas unique>]
      int keyEnd = line.indexOf(' ', VALUE_PREFIX.length());
      int flagsEnd = line.indexOf(' ', keyEnd + 1);
      int casStart = line.indexOf(' ', flagsEnd + 1) + 1;
      if (!line.startsWith(VALUE_PREFIX) || keyEnd < 0 || flagsEnd < 0) {
        throw createResponseException(line);
      }
      int length =
          Integer.parseInt(line, flagsEnd + 1, casStart == 0 ? line.length() : casStart - 1, 10);
      long casValue = casStart == 0 ? 0 : Long.parseUnsignedLong(line, casStart, line.length(), 10);
      replyBytes += length;
      if (replyBytes > largeReplyBytes) {
        onLargeReply.run();
      }
      items.put(
          line.substring(VALUE_PREFIX.length(), keyEnd),
          new Item(stream.readBlock(length), !line.startsWith(" 0 ", keyEnd), casValue));
    }
  }

  private static ProtocolException createResponseException(String line) {
    return new ProtocolException(
        line.equals("ERROR Too many open connections")
            ? "the server has reached its connection limit; raise memcached -c, or lower \"poolSize\""
            : "unexpected response: " + line);
  }
}
