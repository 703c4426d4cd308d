package dev.hashring.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import dev.hashring.bench.SharedHistory.Counter;
import dev.hashring.core.config.RingConfig;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One client process of {@link CacheSoak}. It reads, loads and writes without locks, and checks
 * every read against the {@link SharedHistory}. Half of its calls go to a few hot keys, whose loads
 * race with writes. The other keys are rarely written, so that a stale value would last.
 */
public final class CacheSoakClient {
  private static final int THREAD_COUNT = 3;
  private static final int HOT_KEY_COUNT = 10;
  private static final int KEYS_PER_PREFIX = 10;
  private static final int KEYS_PER_BATCH = 4;
  private static final int VALUE_BYTES = 100;
  private static final long THINK_TIME_NANOS = Duration.ofMillis(8).toNanos();
  private static final long MAX_LOAD_NANOS = Duration.ofMillis(5).toNanos();
  private static final List<String> KEYS =
      IntStream.range(0, SharedHistory.KEY_COUNT).mapToObj(i -> formatPrefix(i) + i).toList();

  private interface CacheWrite {
    void execute(long writeId) throws Exception;
  }

  private final int processId;
  private final SharedHistory history;
  private final CacheClient client;
  private final boolean printsErrors;
  private volatile boolean stopped;

  private CacheSoakClient(
      int processId, SharedHistory history, CacheClientType clientType, RingConfig config) {
    this.processId = processId;
    this.history = history;
    client = clientType.openClient(config);
    printsErrors = clientType == CacheClientType.RING;
  }

  /**
   * Takes a process id, the history's path, a client type, and a ring on which to warm up the JVM.
   * Then it reads its real ring from a line of standard input, and runs until that is closed.
   */
  public static void main(String[] args) throws Exception {
    if (!Boolean.getBoolean("verbose")) {
      BenchmarkReports.disableLogging();
    }
    CacheClientType clientType = CacheClientType.valueOf(args[2]);
    CacheClient warmupClient = clientType.openClient(RingConfig.parse(args[3]));
    try {
      warmupClient.getOrLoadAll(KEYS.subList(0, KEYS_PER_BATCH), key -> new byte[VALUE_BYTES]);
    } catch (Exception e) {
      // A peer's first call can time out while it loads classes.
    }
    warmupClient.close();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    String ringFile = input.readLine();
    if (ringFile == null) {
      return;
    }
    CacheSoakClient process =
        new CacheSoakClient(
            Integer.parseInt(args[0]),
            new SharedHistory(Path.of(args[1])),
            clientType,
            RingConfig.parse(ringFile));
    List<Thread> threads =
        Stream.generate(() -> new Thread(process::runWorker)).limit(THREAD_COUNT).toList();
    threads.forEach(Thread::start);
    input.transferTo(Writer.nullWriter());
    process.stopped = true;
    for (Thread thread : threads) {
      thread.join();
    }
    process.client.close();
    System.exit(0);
  }

  private void runWorker() {
    for (int callNumber = 0; !stopped; callNumber++) {
      long pauseSequence = history.getCounter(processId, Counter.PAUSE_SEQUENCE);
      long startNanos = System.nanoTime();
      try {
        executeRandomCall();
      } catch (Exception e) {
        history.addToCounter(processId, Counter.ERRORS, 1);
        if (printsErrors) {
          System.err.println(Throwables.getStackTraceAsString(e));
        }
      }
      long endNanos = System.nanoTime();
      if (pauseSequence % 2 == 0
          && pauseSequence == history.getCounter(processId, Counter.PAUSE_SEQUENCE)) {
        history.raiseCounter(processId, Counter.MAX_LATENCY_NANOS, endNanos - startNanos);
      }
      history.addToCounter(processId, Counter.CALLS, 1);
      if (!client.hasPendingInvalidations()) {
        history.raiseCounter(processId, Counter.FLUSHED_NANOS, endNanos);
      }
      if (callNumber % 64 == 0 && client.isStable()) {
        history.raiseCounter(processId, Counter.STABLE_NANOS, endNanos);
      }
      LockSupport.parkNanos(THINK_TIME_NANOS);
    }
  }

  private void executeRandomCall() throws Exception {
    ThreadLocalRandom random = ThreadLocalRandom.current();
    boolean isHot = random.nextBoolean();
    int keyIndex = random.nextInt(isHot ? HOT_KEY_COUNT : SharedHistory.KEY_COUNT);
    String key = KEYS.get(keyIndex);
    if (random.nextInt(100) >= (isHot ? 30 : 6)) {
      boolean isBatch = random.nextInt(10) == 0 && keyIndex + KEYS_PER_BATCH <= KEYS.size();
      readKeys(keyIndex, isBatch ? KEYS_PER_BATCH : 1);
    } else if (random.nextInt(100) == 0) {
      int firstIndex = keyIndex - keyIndex % KEYS_PER_PREFIX;
      List<String> keys = KEYS.subList(firstIndex, firstIndex + KEYS_PER_PREFIX);
      writeKeys(firstIndex, keys.size(), id -> client.clearPrefix(formatPrefix(keyIndex), keys));
    } else if (random.nextBoolean()) {
      writeKeys(keyIndex, 1, id -> client.remove(key));
    } else {
      writeKeys(keyIndex, 1, id -> client.put(key, encodeValue(keyIndex, id, true)));
    }
  }

  private void readKeys(int firstIndex, int keyCount) throws Exception {
    List<String> keys = KEYS.subList(firstIndex, firstIndex + keyCount);
    long startNanos = System.nanoTime();
    long[] versions =
        IntStream.range(firstIndex, firstIndex + keyCount).mapToLong(history::getVersion).toArray();
    AtomicInteger loadCount = new AtomicInteger();
    Function<String, byte[]> loader =
        key -> {
          loadCount.incrementAndGet();
          return loadValue(firstIndex + keys.indexOf(key));
        };
    Map<String, byte[]> values =
        keyCount == 1
            ? Map.of(keys.get(0), requireNonNull(client.getOrLoad(keys.get(0), loader)))
            : client.getOrLoadAll(keys, loader);
    for (int i = 0; i < keyCount; i++) {
      ByteBuffer value = ByteBuffer.wrap(requireNonNull(values.get(keys.get(i))));
      if (value.remaining() != VALUE_BYTES || value.getInt() != firstIndex + i) {
        throw new IllegalStateException("read a value that does not belong to " + keys.get(i));
      }
      history.checkRead(
          new SharedHistory.Read(
              processId, startNanos, versions[i], value.getLong(), value.get() == 1));
    }
    history.addToCounter(processId, Counter.READS, keyCount);
    history.addToCounter(processId, Counter.HITS, keyCount - loadCount.get());
  }

  private byte[] loadValue(int keyIndex) {
    byte[] value = encodeValue(keyIndex, history.getVersion(keyIndex), /* isFromPut= */ false);
    LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(MAX_LOAD_NANOS));
    return value;
  }

  /** Updates the source of truth and then the cache. A write that throws never ends. */
  private void writeKeys(int firstIndex, int keyCount, CacheWrite write) throws Exception {
    long[] writeIds =
        IntStream.range(firstIndex, firstIndex + keyCount)
            .mapToLong(keyIndex -> history.startWrite(keyIndex, processId))
            .toArray();
    write.execute(writeIds[0]);
    boolean wasPending = client.hasPendingInvalidations();
    for (int i = 0; i < keyCount; i++) {
      history.endWrite(firstIndex + i, writeIds[i], wasPending);
    }
  }

  private static String formatPrefix(int keyIndex) {
    return "group" + keyIndex / KEYS_PER_PREFIX + ":";
  }

  private static byte[] encodeValue(int keyIndex, long version, boolean isFromPut) {
    return ByteBuffer.allocate(VALUE_BYTES)
        .putInt(keyIndex)
        .putLong(version)
        .put((byte) (isFromPut ? 1 : 0))
        .array();
  }
}
