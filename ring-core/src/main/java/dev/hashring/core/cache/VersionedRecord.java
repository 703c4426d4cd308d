package dev.hashring.core.cache;

import dev.hashring.api.CacheNode.CompareAndSet;
import dev.hashring.api.CacheNode.Get;
import dev.hashring.api.CacheNode.Operation;
import dev.hashring.api.CacheNode.Put;
import dev.hashring.api.CacheNode.Result;
import dev.hashring.api.StoreException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/**
 * A record on one server, under two keys: its body, and a small version that is cheap to poll.
 * Thread-safe.
 *
 * <p>A writer replaces the body by compare-and-set, and then stores a new random version. So a body
 * that was read after a version includes every write that finishes while that version is current.
 */
final class VersionedRecord<T> {
  /** Renewed by each change. A record that expires only makes the server start empty. */
  private static final long TTL_MILLIS = Duration.ofDays(365).toMillis();

  /** A body, which was read after {@code version}; {@code value} is null if it is missing. */
  @SuppressWarnings("ArrayRecordComponent")
  record Snapshot<T>(byte @Nullable [] version, byte @Nullable [] body, @Nullable T value) {}

  final Get versionQuery;

  private final EntryStore store;
  private final String bodyKey;
  private final RecordCodec.Encoder<T> encoder;
  private final RecordCodec.Decoder<T> decoder;
  private final Random random;
  private volatile Snapshot<T> latest = new Snapshot<>(null, null, null);

  VersionedRecord(
      EntryStore store,
      String name,
      RecordCodec.Encoder<T> encoder,
      RecordCodec.Decoder<T> decoder,
      Random random) {
    this.store = store;
    this.encoder = encoder;
    this.decoder = decoder;
    this.random = random;
    bodyKey = EntryStore.METADATA_PREFIX + name;
    versionQuery = new Get(bodyKey + "-version");
  }

  Snapshot<T> getLatest() {
    return latest;
  }

  /** Returns the record as of {@code version}, and reads the body only if that has changed. */
  Snapshot<T> resolveVersion(byte @Nullable [] version) {
    Snapshot<T> cached = latest;
    return isCurrent(cached, version) ? cached : readBody(version);
  }

  /** Reads the body. The server must have returned {@code version} before this call. */
  Snapshot<T> readBody(byte @Nullable [] version) {
    byte[] body = store.execute(new Get(bodyKey)).value();
    Snapshot<T> cached = latest;
    T value = Arrays.equals(body, cached.body) ? cached.value : RecordCodec.decode(body, decoder);
    Snapshot<T> snapshot = new Snapshot<>(version, body, value);
    latest = snapshot;
    return snapshot;
  }

  /** Stores {@code value}, and returns false if the body is no longer that of {@code expected}. */
  boolean replaceBody(Snapshot<T> expected, T value) {
    byte[] body = RecordCodec.encode(value, encoder);
    boolean replaced = executeWrite(new CompareAndSet(expected.body, createPut(bodyKey, body)));
    if (replaced) {
      writeVersion(body);
    } else {
      // The other writer may have stopped before it changed the version.
      latest = new Snapshot<>(null, expected.body, expected.value);
    }
    return replaced;
  }

  /**
   * Stores a new version unless that of {@code snapshot} was written for its body, and returns
   * whether it did. Otherwise a writer that stopped halfway would leave its change unnoticed.
   */
  boolean repairVersion(Snapshot<T> snapshot) {
    if (snapshot.body == null || isVersionOf(snapshot.version, snapshot.body)) {
      return false;
    }
    writeVersion(snapshot.body);
    return true;
  }

  private static boolean isCurrent(Snapshot<?> cached, byte @Nullable [] version) {
    return version != null && Arrays.equals(version, cached.version);
  }

  private static boolean isVersionOf(byte @Nullable [] version, byte[] body) {
    return version != null
        && version.length == 2 * Long.BYTES
        && ByteBuffer.wrap(version).getLong() == RecordCodec.hash(body);
  }

  private void writeVersion(byte[] body) {
    ByteBuffer version =
        ByteBuffer.allocate(2 * Long.BYTES)
            .putLong(RecordCodec.hash(body))
            .putLong(random.nextLong());
    executeWrite(createPut(versionQuery.key(), version.array()));
  }

  private boolean executeWrite(Operation write) {
    Result result = store.execute(write);
    if (result.rejection() != null) {
      throw new StoreException("the cache's records cannot be stored: " + result.rejection());
    }
    return result.applied();
  }

  private static Put createPut(String key, byte[] value) {
    return new Put(key, value, TTL_MILLIS, /* isMetadata= */ true);
  }
}
