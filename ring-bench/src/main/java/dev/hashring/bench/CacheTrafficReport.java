package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.measureMedians;
import static dev.hashring.bench.BenchmarkReports.printLine;
import static dev.hashring.bench.BenchmarkReports.sleep;
import static dev.hashring.bench.CacheReport.KEYS;
import static dev.hashring.bench.CacheReport.VALUE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.hashring.bench.CacheServerType.Usage;
import dev.hashring.core.cache.RingCache;
import dev.hashring.core.config.RingConfig;
import dev.hashring.servers.LocalRedis;
import dev.hashring.servers.LocalServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** What the cache sends to its servers, for a call and while it is idle. */
final class CacheTrafficReport {
  private static final Duration NETWORK_DELAY = Duration.ofMillis(20);
  private static final Duration SETTLING_TIME = Duration.ofSeconds(3);

  /** A multiple of the protocol's longest period, which is ten seconds. */
  private static final Duration IDLE_DURATION = Duration.ofSeconds(20);

  private static final int INSTANCE_COUNT = 200;
  private static final int SERVER_COUNT = 20;

  /** The factor from 200 instances on 20 servers to 1,000 on 100. */
  private static final int SCALE = 5;

  private CacheTrafficReport() {}

  /** Divides each call's latency by that which a proxy adds to a round trip. */
  static void reportRoundTrips() {
    System.out.println(
        "| Round trips | Hit | Get of 100 keys | Put | Remove | Miss with a loader | Clear |");
    System.out.println("|---|--:|--:|--:|--:|--:|--:|");
    for (CacheServerType serverType : CacheServerType.values()) {
      try (CacheServerSet serverSet = new CacheServerSet(serverType, 4)) {
        List<PartitionProxy> proxies = serverSet.startProxies();
        RingCache cache = openThroughProxies(serverSet, proxies);
        List<String> batch = KEYS.subList(0, 100);
        batch.forEach(key -> cache.put(key, VALUE));
        proxies.forEach(proxy -> proxy.setRequestDelay(NETWORK_DELAY));
        AtomicInteger missCount = new AtomicInteger();
        Stream<Runnable> calls =
            Stream.of(
                () -> cache.get(batch.get(0)),
                () -> cache.getAll(batch),
                () -> cache.put(batch.get(0), VALUE),
                () -> cache.remove("absent"),
                () -> cache.get("new:" + missCount.incrementAndGet(), key -> VALUE),
                () -> cache.clear("other:"));
        double[] counts = calls.mapToDouble(CacheTrafficReport::measureRoundTrips).toArray();
        printLine(
            "| %s | %.1f | %.1f | %.1f | %.1f | %.1f | %.1f |",
            serverType.label, counts[0], counts[1], counts[2], counts[3], counts[4], counts[5]);
      }
    }
    printLine("%nA stored value has a header of %d bytes.", measureHeaderBytes());
  }

  /** Counts the commands on the wire, and as the server counts them. */
  static void reportIdleCommands() {
    System.out.println(
        "| An idle instance, to each server | Commands a second | In the server's statistics | Bytes a second |");
    System.out.println("|---|--:|--:|--:|");
    for (CacheServerType serverType : CacheServerType.values()) {
      try (CacheServerSet serverSet = new CacheServerSet(serverType, 4)) {
        List<PartitionProxy> proxies = serverSet.startProxies();
        openThroughProxies(serverSet, proxies);
        sleep(SETTLING_TIME);
        LongAdder commandCount = new LongAdder();
        proxies.forEach(
            proxy ->
                proxy.setRequestObserver(
                    requests -> commandCount.add(serverType.countCommands(requests))));
        Usage usage = measureUsagePerSecond(serverType, serverSet.servers);
        printLine(
            "| %s | %.1f | %.1f | %.0f |",
            serverType.label,
            (double) commandCount.sum() / IDLE_DURATION.toSeconds() / proxies.size(),
            usage.commands() / 2, // The server also counts those of the second instance.
            usage.bytes() / 2);
      }
    }
  }

  /**
   * Each instance polls each server, so a server's load grows with the instances, and an instance's
   * with the servers.
   */
  static void reportBackgroundLoad() {
    System.out.println(
        "| Idle instances | Servers | Each server: commands a second | kB a second | Share of a core | Each instance: share of a core | Ring changes |");
    System.out.println("|--:|---|--:|--:|--:|--:|--:|");
    for (CacheServerType serverType : CacheServerType.values()) {
      try (CacheServerSet serverSet = new CacheServerSet(serverType, SERVER_COUNT)) {
        RingCache first = serverSet.openCaches(INSTANCE_COUNT, serverSet.createConfig()).get(0);
        sleep(SETTLING_TIME.multipliedBy(3));
        long initialEpoch = first.stats().epoch();
        double initialCpuSeconds = readOwnCpuSeconds();
        Usage usage = measureUsagePerSecond(serverType, serverSet.servers);
        double instanceCores =
            (readOwnCpuSeconds() - initialCpuSeconds) / IDLE_DURATION.toSeconds() / INSTANCE_COUNT;
        for (int factor : new int[] {1, SCALE}) {
          printLine(
              "| %,d | %d %s%s | %,.0f | %,.0f | %.1f%% | %.2f%% | %s |",
              factor * INSTANCE_COUNT,
              factor * SERVER_COUNT,
              serverType.label,
              factor == 1 ? "" : ", extrapolated",
              factor * usage.commands(),
              factor * usage.bytes() / 1000,
              factor * usage.cpuSeconds() * 100,
              factor * instanceCores * 100,
              factor == 1 ? Long.toString(first.stats().epoch() - initialEpoch) : "");
        }
      }
    }
  }

  /** Also opens a second instance that connects directly. */
  private static RingCache openThroughProxies(
      CacheServerSet serverSet, List<PartitionProxy> proxies) {
    serverSet.openCaches(1, serverSet.createConfig());
    List<String> addresses = proxies.stream().map(PartitionProxy::getAddress).toList();
    return serverSet
        .openCaches(1, RingConfig.parse(CacheServerSet.formatRingFile(addresses)))
        .get(0);
  }

  /** The calls are not interleaved: the first read after a clear also fetches the generation. */
  private static double measureRoundTrips(Runnable call) {
    return measureMedians(15, List.of(() -> countRoundTrips(call)))[0];
  }

  private static double countRoundTrips(Runnable call) {
    long startNanos = System.nanoTime();
    call.run();
    return (double) (System.nanoTime() - startNanos) / NETWORK_DELAY.toNanos();
  }

  private static long measureHeaderBytes() {
    try (CacheServerSet serverSet = new CacheServerSet(CacheServerType.REDIS, 1)) {
      serverSet.openCaches(1, serverSet.createConfig()).get(0).put("measured", VALUE);
      byte[] pattern = "*measured*".getBytes(ISO_8859_1);
      return ((LocalRedis) serverSet.servers.get(0))
              .call(jedis -> jedis.strlen(jedis.keys(pattern).iterator().next()))
          - VALUE.length;
    }
  }

  /** Returns the mean of {@code servers}. */
  private static Usage measureUsagePerSecond(
      CacheServerType serverType, List<LocalServer> servers) {
    List<Usage> before = servers.stream().map(serverType::readUsage).toList();
    long startNanos = System.nanoTime();
    sleep(IDLE_DURATION);
    List<Usage> after = servers.stream().map(serverType::readUsage).toList();
    double divisor = servers.size() * (System.nanoTime() - startNanos) / 1e9;
    ToDoubleFunction<ToDoubleFunction<Usage>> computeRate =
        field ->
            (after.stream().mapToDouble(field).sum() - before.stream().mapToDouble(field).sum())
                / divisor;
    return new Usage(
        computeRate.applyAsDouble(Usage::commands),
        computeRate.applyAsDouble(Usage::bytes),
        computeRate.applyAsDouble(Usage::cpuSeconds));
  }

  private static double readOwnCpuSeconds() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis() / 1e3;
  }
}
