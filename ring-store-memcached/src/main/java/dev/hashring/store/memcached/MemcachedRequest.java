package dev.hashring.store.memcached;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.hashring.api.internal.transport.ServerRequest;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One caller's commands. The replies are a {@link WriteStatus} for each write, followed by an
 * {@link Item} or null for each get. Keys are held in ISO 8859-1, which maps each byte to one
 * character.
 */
@SuppressWarnings("ArrayRecordComponent") // No record is compared.
final class MemcachedRequest implements ServerRequest {
  /** The TTL of an item that does not expire. */
  static final long NO_TTL = 0;

  /** The server takes a larger expiration time for a Unix time. */
  private static final long MAX_RELATIVE_SECONDS = TimeUnit.DAYS.toSeconds(30);

  /** A command line, and the data block of a storage command. */
  record WriteCommand(String line, byte @Nullable [] data) {}

  /** A stored item. Its {@code casValue} is 0 unless it was requested, and CAS is enabled. */
  record Item(byte[] data, boolean hasFlags, long casValue) {}

  final List<WriteCommand> writes = new ArrayList<>();
  final List<String> readKeys = new ArrayList<>();
  boolean needsCasValues;

  private long requestBytes;

  @Override
  public boolean isWrite() {
    return !writes.isEmpty();
  }

  @Override
  public long getRequestBytes() {
    return requestBytes;
  }

  void addGet(byte[] itemKey) {
    readKeys.add(new String(itemKey, ISO_8859_1));
    requestBytes += itemKey.length;
  }

  void addDelete(byte[] itemKey) {
    addWrite("delete " + new String(itemKey, ISO_8859_1), null);
  }

  void addSet(byte[] itemKey, byte[] data, long ttlMillis) {
    addWrite("set " + formatArguments(itemKey, data, ttlMillis), data);
  }

  void addSetIfAbsent(byte[] itemKey, byte[] data, long ttlMillis) {
    addWrite("add " + formatArguments(itemKey, data, ttlMillis), data);
  }

  void addCas(byte[] itemKey, byte[] data, long ttlMillis, long casValue) {
    String arguments = formatArguments(itemKey, data, ttlMillis);
    addWrite("cas " + arguments + " " + Long.toUnsignedString(casValue), data);
  }

  private void addWrite(String line, byte @Nullable [] data) {
    writes.add(new WriteCommand(line, data));
    requestBytes += line.length() + (data == null ? 0 : data.length);
  }

  /** Rounds the TTL up to seconds. */
  private static String formatArguments(byte[] itemKey, byte[] data, long ttlMillis) {
    long ttlSeconds = (ttlMillis + 999) / 1000;
    long expirationTime =
        ttlSeconds <= MAX_RELATIVE_SECONDS
            ? ttlSeconds
            : Math.min(Integer.MAX_VALUE, Instant.now().getEpochSecond() + ttlSeconds);
    return new String(itemKey, ISO_8859_1) + " 0 " + expirationTime + " " + data.length;
  }
}
