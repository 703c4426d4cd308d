package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.printLine;
import static dev.hashring.bench.LoadGenerator.measureThroughput;
import static java.util.Objects.requireNonNull;

import dev.hashring.api.Member;
import dev.hashring.api.Node;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import dev.hashring.servers.LocalCertificate;
import dev.hashring.servers.LocalRedis;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import javax.net.ssl.SSLContext;

/**
 * Pauses one of a store's four servers while eight threads read, and measures the throughput for
 * the other servers' keys.
 */
public final class OutageReport {
  private static final int THREAD_COUNT = 8;
  private static final Duration SAMPLE_DURATION = Duration.ofSeconds(3);
  private static final Duration WARMUP_DURATION = Duration.ofSeconds(10);
  private static final List<String> KEYS = BenchmarkKeys.createSequential("user:", 10_000);

  private OutageReport() {}

  public static void main(String[] args) throws IOException, GeneralSecurityException {
    BenchmarkReports.disableLogging();
    System.out.println(
        "| Connection | Other keys' gets a second | While one hangs | Ratio | Max latency | Recovery time |\n|---|--:|--:|--:|--:|--:|");
    try (LocalRedis certificateServer = new LocalRedis()) {
      LocalCertificate certificate =
          new LocalCertificate(certificateServer.directory(), "localhost");
      SSLContext.setDefault(certificate.createSslContext());
      reportOutage("plain", certificate, false);
      reportOutage("TLS", certificate, true);
    }
    System.out.println("\nTargets: a ratio of 0.8, and recovery within a second.");
  }

  private static void reportOutage(String label, LocalCertificate certificate, boolean useTls) {
    List<LocalRedis> servers = new ArrayList<>();
    RingBuilder<Integer> builder = ConsistentHash.builder();
    for (int i = 0; i < 4; i++) {
      int port = LocalRedis.findFreePort();
      servers.add(new LocalRedis(certificate.buildRedisOptions(port)));
      String address = useTls ? "rediss://localhost:" + port : servers.get(i).address();
      builder.add(Member.named("n" + i).withAddress(address), i);
    }
    ConsistentHash<Integer> ring = builder.build();
    try (ConsistentHashNode store =
        ConsistentHashNode.init(RingConfig.parse(RingConfig.toJson(ring)))) {
      KEYS.forEach(key -> store.put(key, new byte[100]));
      AtomicLong maxLatencyNanos = new AtomicLong();
      LoadGenerator.Operation get =
          sequenceNumber -> {
            String key = KEYS.get(ThreadLocalRandom.current().nextInt(KEYS.size()));
            long startNanos = System.nanoTime();
            boolean served = tryGet(store, key);
            maxLatencyNanos.accumulateAndGet(System.nanoTime() - startNanos, Math::max);
            return served && ring.locate(key) != 0;
          };
      measureThroughput(THREAD_COUNT, WARMUP_DURATION, get);
      double rateBefore = measureThroughput(THREAD_COUNT, SAMPLE_DURATION, get);
      servers.get(0).pause();
      measureThroughput(THREAD_COUNT, SAMPLE_DURATION, get); // Skips the initial timeouts.
      double rateDuring = measureThroughput(THREAD_COUNT, SAMPLE_DURATION, get);
      long resumeNanos = System.nanoTime();
      servers.get(0).resume();
      String key = requireNonNull(ring.group(KEYS).get(0)).get(0);
      while (!tryGet(store, key)) {
        LockSupport.parkNanos(1_000_000);
      }
      printLine(
          "| %s | %,.0f | %,.0f | %.2f | %.2f s | %.2f s |",
          label,
          rateBefore,
          rateDuring,
          rateDuring / rateBefore,
          maxLatencyNanos.get() / 1e9,
          (System.nanoTime() - resumeNanos) / 1e9);
    } finally {
      servers.forEach(LocalRedis::close);
    }
  }

  private static boolean tryGet(Node store, String key) {
    try {
      return store.get(key) != null;
    } catch (NodeUnavailableException e) {
      return false;
    }
  }
}
