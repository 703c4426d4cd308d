package dev.hashring.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.api.internal.Utf8;
import java.util.Arrays;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Converts between a user's keys and the keys stored on a server, and names Ring's metadata keys.
 */
final class RedisKeyCodec {
  /**
   * A user's key must not contain this, so that it cannot collide with the metadata of this store
   * or of a store under a longer prefix.
   */
  static final String RESERVED = "__ring__:";

  private static final String FENCE = RESERVED + "fence";
  private static final byte[] FENCE_BYTES = FENCE.getBytes(UTF_8);

  /**
   * Holds the node's identity, epoch and change in one string, so that one MGET reads it together
   * with values.
   */
  final byte[] fenceKey;

  /** Holds the topology record. */
  final byte[] recordKey;

  /** Holds the imported-key set of a migration. */
  final byte[] importedSetKey;

  /** Holds the run id of the last process that is known to have had all of this node's writes. */
  final byte[] runIdKey;

  /** Holds the run id of the last process whose rollback was accepted, on a node with Sentinels. */
  final byte[] acceptedRunIdKey;

  /** The Pub/Sub channel of the messages that replicas acknowledge. It is not a key. */
  final String barrierChannel;

  /** Identifies a server whose INFO has no run id. It expires after a few seconds. */
  final byte[] tokenKey;

  /** Holds the checkpoint of an unfinished reshard. */
  final byte[] checkpointKey;

  /** The target of a trial RESTORE, which never creates it. */
  final byte[] trialKey;

  final String prefix;
  private final byte[] prefixBytes;

  RedisKeyCodec(String prefix) {
    this.prefix = prefix;
    prefixBytes = prefix.getBytes(UTF_8);
    fenceKey = createFenceKey(prefix);
    recordKey = (prefix + RESERVED + "record").getBytes(UTF_8);
    importedSetKey = (prefix + RESERVED + "marks").getBytes(UTF_8);
    runIdKey = (prefix + RESERVED + "run").getBytes(UTF_8);
    acceptedRunIdKey = (prefix + RESERVED + "accepted").getBytes(UTF_8);
    barrierChannel = prefix + RESERVED + "barrier";
    tokenKey = (prefix + RESERVED + "token").getBytes(UTF_8);
    checkpointKey = (prefix + RESERVED + "reshard").getBytes(UTF_8);
    trialKey = (prefix + RESERVED + "trial").getBytes(UTF_8);
  }

  static byte[] createFenceKey(String prefix) {
    return (prefix + FENCE).getBytes(UTF_8);
  }

  /** Returns the glob pattern of the user's keys that start with {@code keyPrefix}. */
  String createPrefixPattern(String keyPrefix) {
    return escapeGlob(prefix + keyPrefix) + "*";
  }

  /**
   * Returns the glob pattern of the fence keys of this store and of those under longer prefixes.
   */
  String createFencePattern() {
    return escapeGlob(prefix) + "*" + FENCE;
  }

  static boolean isFenceKey(byte[] storedKey) {
    int start = storedKey.length - FENCE_BYTES.length;
    return start >= 0
        && Arrays.equals(storedKey, start, storedKey.length, FENCE_BYTES, 0, FENCE_BYTES.length);
  }

  /** Returns the prefix of the store that {@code fenceKey} belongs to. */
  static String extractPrefix(byte[] fenceKey) {
    return new String(fenceKey, 0, fenceKey.length - FENCE.length(), UTF_8);
  }

  static String escapeGlob(String literal) {
    return literal.replaceAll("[*?\\[\\]\\\\]", "\\\\$0");
  }

  byte[] encode(String key) {
    return toPrefixedKey(key).getBytes(UTF_8);
  }

  /** Returns {@code key} with the prefix, or throws if it cannot be stored. */
  String toPrefixedKey(String key) {
    String prefixedKey = prefix.isEmpty() ? key : prefix + key;
    if (prefixedKey.contains(RESERVED)) {
      throw new IllegalArgumentException(
          "the key \"" + key + "\" contains \"" + RESERVED + "\", which is reserved for Ring");
    }
    Utf8.requireEncodable(key);
    return prefixedKey;
  }

  /**
   * Returns the user's key for {@code storedKey}. Returns null for a metadata key, and for a key
   * that cannot belong to this store, which it passes to {@code onForeignKey} with the reason.
   */
  @Nullable String decode(byte[] storedKey, BiConsumer<byte[], String> onForeignKey) {
    String key =
        new String(storedKey, prefixBytes.length, storedKey.length - prefixBytes.length, UTF_8);
    String prefixedKey = prefix.isEmpty() ? key : prefix + key;
    if (key.indexOf(0xFFFD) >= 0 && !Arrays.equals(prefixedKey.getBytes(UTF_8), storedKey)) {
      onForeignKey.accept(stripPrefix(storedKey), "is not UTF-8");
    } else if (!prefixedKey.contains(RESERVED)) {
      return key;
    } else if (!key.startsWith(RESERVED)) {
      String otherPrefix = prefixedKey.substring(0, prefixedKey.indexOf(RESERVED));
      onForeignKey.accept(
          stripPrefix(storedKey),
          "belongs to another store, under the prefix \"" + otherPrefix + "\"");
    }
    return null;
  }

  byte[] stripPrefix(byte[] storedKey) {
    return prefix.isEmpty()
        ? storedKey
        : Arrays.copyOfRange(storedKey, prefixBytes.length, storedKey.length);
  }

  byte[] addPrefix(byte[] key) {
    byte[] storedKey = Arrays.copyOf(prefixBytes, prefixBytes.length + key.length);
    System.arraycopy(key, 0, storedKey, prefixBytes.length, key.length);
    return storedKey;
  }
}
