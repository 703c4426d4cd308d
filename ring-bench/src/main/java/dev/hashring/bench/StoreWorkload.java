package dev.hashring.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.hashring.api.StoreException;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The clients of a {@link DurabilitySoak} round. Four threads read all keys with {@code getAll},
 * and one gives them rising versions. A read is incorrect if it returns no value, or an older
 * version than a write that was acknowledged before it began.
 */
final class StoreWorkload {
  private static final int KEY_COUNT = 6000;
  private static final int VALUE_BYTES = 1000;
  private static final int READER_COUNT = 4;
  private static final Duration TTL = Duration.ofHours(1);
  static final List<String> KEYS = IntStream.range(0, KEY_COUNT).mapToObj(i -> "key" + i).toList();

  final LongAdder readCount = new LongAdder();
  final LongAdder errorCount = new LongAdder();
  private final Path ringFile;
  private final AtomicLongArray acknowledgedVersions = new AtomicLongArray(KEY_COUNT);
  private final Set<String> incorrectKeys = ConcurrentHashMap.newKeySet();
  private final List<CompletableFuture<?>> clients = new ArrayList<>();
  private volatile boolean isStopped;

  /** Initializes a store, and puts version 0 of every key, with a TTL. */
  StoreWorkload(Path ringFile) {
    this.ringFile = ringFile;
    try (ConsistentHashNode store = ConsistentHashNode.init(RingConfig.read(ringFile))) {
      store.putAll(KEYS.stream().collect(Collectors.toMap(key -> key, key -> encode(0))), TTL);
    }
  }

  void start() {
    for (int i = 0; i <= READER_COUNT; i++) {
      ConsistentHashNode store = ConsistentHashNode.open(RingConfig.read(ringFile));
      boolean isWriter = i == READER_COUNT;
      clients.add(
          CompletableFuture.runAsync(
              () -> runClient(store, isWriter), task -> new Thread(task).start()));
    }
  }

  /** Stops the clients, and returns the keys that they read incorrectly. */
  Set<String> stop() {
    isStopped = true;
    clients.forEach(CompletableFuture::join);
    return Set.copyOf(incorrectKeys);
  }

  /** Returns the keys that a new client reads incorrectly. Keys that fail are not among them. */
  Set<String> readWithNewClient() {
    incorrectKeys.clear();
    try (ConsistentHashNode store = ConsistentHashNode.open(RingConfig.read(ringFile))) {
      readAll(store);
    }
    return Set.copyOf(incorrectKeys);
  }

  private void runClient(ConsistentHashNode store, boolean isWriter) {
    try (store) {
      for (long version = 1; !isStopped; version++) {
        if (isWriter) {
          write(store, (int) (version * 7 % KEY_COUNT), version);
        } else {
          readAll(store);
        }
        LockSupport.parkNanos(Duration.ofMillis(isWriter ? 1 : 100).toNanos());
      }
    }
  }

  private void write(ConsistentHashNode store, int keyIndex, long version) {
    try {
      store.put(KEYS.get(keyIndex), encode(version), TTL);
      acknowledgedVersions.set(keyIndex, version);
    } catch (StoreException e) {
      errorCount.increment();
    }
  }

  private void readAll(ConsistentHashNode store) {
    long[] minVersions =
        IntStream.range(0, KEY_COUNT).mapToLong(acknowledgedVersions::get).toArray();
    Map<String, byte[]> values;
    Set<String> failedKeys = Set.of();
    try {
      values = store.getAll(KEYS);
    } catch (StoreException e) {
      errorCount.increment();
      values = e.valuesFound();
      failedKeys = e.failedKeys();
    }
    for (int i = 0; i < KEY_COUNT; i++) {
      byte[] value = values.get(KEYS.get(i));
      if (!failedKeys.contains(KEYS.get(i)) && (value == null || decode(value) < minVersions[i])) {
        incorrectKeys.add(KEYS.get(i));
      }
    }
    readCount.add(KEY_COUNT - failedKeys.size());
  }

  private static byte[] encode(long version) {
    return Arrays.copyOf(Long.toString(version).getBytes(US_ASCII), VALUE_BYTES);
  }

  private static long decode(byte[] value) {
    return Long.parseLong(
        new String(value, 0, Long.toString(Long.MAX_VALUE).length(), US_ASCII).trim());
  }
}
