package dev.hashring.store.redis;

import static redis.clients.jedis.Protocol.Command.INFO;
import static redis.clients.jedis.Protocol.Command.SCAN;
import static redis.clients.jedis.Protocol.Command.TYPE;

import dev.hashring.store.redis.transport.RedisCommand;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.Spliterators;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * Iterates with SCAN over the keys that match a pattern. A cursor is invalid after a server
 * restart, so the scan then starts over.
 */
final class KeyScanSpliterator extends Spliterators.AbstractSpliterator<byte[]> {
  /** Scanning a key takes a server less than half as long as migrating it. */
  private static final int PAGE_TO_BATCH_SIZE_RATIO = 2;

  private static final String START_CURSOR = "0";

  private final RedisServerClient client;
  private final String pattern;
  private final @Nullable BiConsumer<byte[], String> onNonStringKey;
  private List<?> page = List.of();
  private int nextIndex;
  private String cursor = START_CURSOR;

  /** The run id, or without one the last connection failure, which a restart also changes. */
  private @Nullable Object processId;

  private boolean finished;

  private KeyScanSpliterator(
      RedisServerClient client,
      String pattern,
      @Nullable BiConsumer<byte[], String> onNonStringKey) {
    super(Long.MAX_VALUE, NONNULL);
    this.client = client;
    this.pattern = pattern;
    this.onNonStringKey = onNonStringKey;
  }

  /** Returns the keys of every type. */
  static Stream<byte[]> scanKeys(RedisServerClient client, String pattern) {
    return StreamSupport.stream(new KeyScanSpliterator(client, pattern, null), false);
  }

  /**
   * Returns the keys of strings, and passes each other key and its type to {@code onNonStringKey}.
   */
  static Stream<byte[]> scanStringKeys(
      RedisServerClient client, String pattern, BiConsumer<byte[], String> onNonStringKey) {
    return StreamSupport.stream(new KeyScanSpliterator(client, pattern, onNonStringKey), false);
  }

  @Override
  public boolean tryAdvance(Consumer<? super byte[]> action) {
    while (nextIndex == page.size() && !finished) {
      fetchNextPage();
    }
    if (nextIndex == page.size()) {
      return false;
    }
    action.accept((byte[]) page.get(nextIndex++));
    return true;
  }

  private void fetchNextPage() {
    int pageSize = PAGE_TO_BATCH_SIZE_RATIO * client.batchSizer.computeBatchSize();
    List<RedisCommand> commands =
        new ArrayList<>(List.of(RedisCommand.of(INFO).add("server"), createScan(pageSize)));
    if (onNonStringKey != null) {
      commands.add(createScan(pageSize).add("TYPE").add("string"));
    }
    List<?> replies = client.readAll(commands);
    String runId = ServerInfo.parse(replies.get(0)).getString("run_id");
    Object currentProcessId = runId.isEmpty() ? client.transport.getLastConnectionFailure() : runId;
    if (!cursor.equals(START_CURSOR) && !Objects.equals(currentProcessId, processId)) {
      cursor = START_CURSOR;
      return;
    }
    List<?> keys = extractKeys(replies.get(1));
    page =
        onNonStringKey == null
            ? keys
            : filterStringKeys(keys, extractKeys(replies.get(2)), onNonStringKey);
    nextIndex = 0;
    processId = currentProcessId;
    cursor = RedisReplies.asString(RedisReplies.asList(replies.get(1)).get(0));
    finished = cursor.equals(START_CURSOR);
  }

  /**
   * The two pages differ only by non-string keys and concurrent writes, so few keys need a TYPE.
   */
  private List<?> filterStringKeys(
      List<?> keys, List<?> stringKeys, BiConsumer<byte[], String> onNonStringKey) {
    if (Arrays.deepEquals(keys.toArray(), stringKeys.toArray())) {
      return keys;
    }
    Set<ByteBuffer> knownStringKeys = new HashSet<>();
    stringKeys.forEach(key -> knownStringKeys.add(ByteBuffer.wrap((byte[]) key)));
    List<byte[]> result = new ArrayList<>();
    List<byte[]> unknownTypeKeys = new ArrayList<>();
    for (Object key : keys) {
      (knownStringKeys.contains(ByteBuffer.wrap((byte[]) key)) ? result : unknownTypeKeys)
          .add((byte[]) key);
    }
    List<?> types =
        client.readAll(
            unknownTypeKeys.stream().map(key -> RedisCommand.of(TYPE).add(key)).toList());
    for (int i = 0; i < unknownTypeKeys.size(); i++) {
      String type = RedisReplies.asString(types.get(i));
      if (type.equals("string") || type.equals("none")) {
        result.add(unknownTypeKeys.get(i));
      } else {
        onNonStringKey.accept(unknownTypeKeys.get(i), type);
      }
    }
    return result;
  }

  private RedisCommand createScan(int pageSize) {
    RedisCommand scan = RedisCommand.of(SCAN).add(cursor).add("COUNT").add(pageSize);
    return pattern.equals("*") ? scan : scan.add("MATCH").add(pattern);
  }

  private static List<?> extractKeys(@Nullable Object scanReply) {
    return RedisReplies.asList(RedisReplies.asList(scanReply).get(1));
  }
}
