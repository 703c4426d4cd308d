package dev.hashring.core.cache;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What a server holds for one key: a header of {@value #HEADER_BYTES} bytes, and then a value or a
 * fill lease's token. Immutable.
 *
 * <p>The header has the kind (1 byte), the {@linkplain Generation#stamp stamp} (7 bytes), the epoch
 * of the topology (4 bytes), and a value's expiry in Unix seconds (4 bytes, unsigned).
 */
final class CacheEntry {
  static final int HEADER_BYTES = 16;
  static final int STAMP_BITS = 56;

  private static final byte VALUE = 1;
  private static final byte LEASE = 2;
  private static final byte RELEASED_LEASE = 3;
  private static final byte RETAINED_LEASE = 4;
  private static final long MAX_EXPIRY_SECONDS = 0xFFFF_FFFFL;

  final byte[] bytes;

  private CacheEntry(byte[] bytes) {
    this.bytes = bytes;
  }

  /** Returns null if {@code bytes} is null or no entry. */
  static @Nullable CacheEntry parse(byte @Nullable [] bytes) {
    if (bytes == null || bytes.length < HEADER_BYTES) {
      return null;
    }
    boolean hasToken = bytes.length == HEADER_BYTES + Long.BYTES;
    return bytes[0] == VALUE || (hasToken && bytes[0] >= LEASE && bytes[0] <= RETAINED_LEASE)
        ? new CacheEntry(bytes)
        : null;
  }

  static CacheEntry ofValue(long stamp, int epoch, long expiryMillis, byte[] value) {
    long expirySeconds = Math.min(expiryMillis / 1000, MAX_EXPIRY_SECONDS);
    return new CacheEntry(
        allocate(VALUE, stamp, epoch, (int) expirySeconds, value.length).put(value).array());
  }

  static CacheEntry ofLease(long stamp, int epoch, long token) {
    return new CacheEntry(allocate(LEASE, stamp, epoch, 0, Long.BYTES).putLong(token).array());
  }

  /** Returns this lease as released: it can still be filled, but nobody waits for that. */
  CacheEntry toReleasedLease() {
    return withKind(RELEASED_LEASE);
  }

  /** As {@link #toReleasedLease}, but later misses join the lease instead of replacing it. */
  CacheEntry toRetainedLease() {
    return withKind(RETAINED_LEASE);
  }

  boolean isValue() {
    return bytes[0] == VALUE;
  }

  boolean isReleasedLease() {
    return bytes[0] == RELEASED_LEASE;
  }

  /** Returns whether this is a lease whose owner may still fill it. */
  boolean isOwnedLease() {
    return bytes[0] == LEASE;
  }

  long getStamp() {
    return ByteBuffer.wrap(bytes).getLong(0) & ((1L << STAMP_BITS) - 1);
  }

  int getEpoch() {
    return ByteBuffer.wrap(bytes).getInt(Long.BYTES);
  }

  long getExpiryMillis() {
    return 1000 * Integer.toUnsignedLong(ByteBuffer.wrap(bytes).getInt(Long.BYTES + Integer.BYTES));
  }

  long getToken() {
    return ByteBuffer.wrap(bytes).getLong(HEADER_BYTES);
  }

  /** Returns a copy of the value. */
  byte[] getValue() {
    return Arrays.copyOfRange(bytes, HEADER_BYTES, bytes.length);
  }

  /** Returns whether this entry is a value that equals {@code value}. */
  boolean hasValue(byte @Nullable [] value) {
    return value != null
        && isValue()
        && Arrays.equals(bytes, HEADER_BYTES, bytes.length, value, 0, value.length);
  }

  private CacheEntry withKind(byte kind) {
    byte[] copy = bytes.clone();
    copy[0] = kind;
    return new CacheEntry(copy);
  }

  private static ByteBuffer allocate(
      byte kind, long stamp, int epoch, int expirySeconds, int payloadBytes) {
    return ByteBuffer.allocate(HEADER_BYTES + payloadBytes)
        .putLong((long) kind << STAMP_BITS | stamp)
        .putInt(epoch)
        .putInt(expirySeconds);
  }
}
