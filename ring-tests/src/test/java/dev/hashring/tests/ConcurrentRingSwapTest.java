package dev.hashring.tests;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConcurrentRingSwapTest {
  @ParameterizedTest
  @ValueSource(strings = {"xxh3", "md5", "sha1", "crc32"})
  void concurrentLookupsMatchOldOrNewRing(String hash) throws Exception {
    RingBuilder<String> builder = ConsistentHash.<String>builder().hash(hash).option("slots", 4096);
    IntStream.range(0, 8).forEach(i -> builder.add("n" + i, "n" + i));
    ConsistentHash<String> original = builder.build();
    List<String> keys = IntStream.range(0, 20_000).mapToObj(i -> "k" + i).toList();
    ConsistentHash<String> grown = original.with("new", "new");
    List<List<List<String>>> allowedReplicas =
        keys.stream()
            .map(key -> List.of(original.replicas(key, 3), grown.replicas(key, 3)))
            .toList();

    AtomicReference<ConsistentHash<String>> currentRing = new AtomicReference<>(original);
    ExecutorService executor = Executors.newFixedThreadPool(4);
    List<Future<Boolean>> readers =
        Stream.generate(
                () ->
                    executor.submit(
                        () ->
                            IntStream.range(0, keys.size())
                                .allMatch(
                                    i ->
                                        allowedReplicas
                                            .get(i)
                                            .contains(currentRing.get().replicas(keys.get(i), 3)))))
            .limit(4)
            .toList();
    executor.shutdown();
    while (!executor.awaitTermination(1, TimeUnit.MILLISECONDS)) {
      currentRing.updateAndGet(
          ring -> ring.members().size() == 8 ? ring.with("new", "new") : ring.without("new"));
    }
    for (Future<Boolean> reader : readers) {
      assertTrue(reader.get());
    }
  }
}
