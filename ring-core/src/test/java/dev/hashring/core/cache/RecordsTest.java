package dev.hashring.core.cache;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import dev.hashring.core.cache.CacheStatus.Stage;
import dev.hashring.core.cache.Generation.KeyRange;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The records that servers hold. */
class RecordsTest {
  private static final RingDefinition RING =
      RingDefinition.of(
          ConsistentHash.<String>builder().add("a", "").add("b", "").add("c", "").build(), 1);

  private final Random random = new Random(1);

  @Test
  void logsMergeToSameResultInAnyOrderAndSurviveEncoding() {
    for (int trial = 0; trial < 200; trial++) {
      List<TopologyLog> logs =
          new ArrayList<>(Stream.generate(this::createRandomLog).limit(4).toList());
      TopologyLog merged = logs.stream().reduce(TopologyLog.EMPTY, TopologyLog::merge);
      Collections.shuffle(logs, random);
      assertEquals(merged, logs.stream().reduce(TopologyLog.EMPTY, TopologyLog::merge));
      assertEquals(merged, logs.get(0).merge(merged));
      LogRecordBody body = new LogRecordBody(merged, List.of());
      byte[] bytes = RecordCodec.encode(body, LogRecordBody::write);
      assertEquals(body, RecordCodec.decode(bytes, LogRecordBody::read));
      bytes[random.nextInt(2, bytes.length - 5)] ^= 0x55;
      assertNull(RecordCodec.decode(bytes, LogRecordBody::read));
    }
  }

  @Test
  void flappingServerDoesNotAgeOutOtherServersEntries() {
    TopologyLog log = TopologyLog.EMPTY;
    for (int epoch = 1; epoch < 1000; epoch += 2) {
      long restartedId = Generation.create("", epoch - 1, random).serverId();
      log = appendFinal(log, RING, Map.of("a", 1L, "b", 2L, "c", restartedId));
      log = appendFinal(log, RING, Map.of("a", 1L, "b", 2L));
    }
    assertEquals(List.of(2, 0), List.of(log.entries().size(), log.minEpoch()));
  }

  @Test
  void dropsOldestOfTooManyDistinctTopologies() {
    TopologyLog log = TopologyLog.EMPTY;
    for (int weight = 1; weight <= 100; weight++) {
      ConsistentHash<String> ring =
          ConsistentHash.<String>builder().add("a", "").add("b", "").build();
      log = appendFinal(log, RingDefinition.of(ring.withWeight("b", weight), 1), Map.of("a", 1L));
    }
    assertEquals(List.of(65, 36), List.of(log.entries().size(), log.minEpoch()));
  }

  @Test
  void logOfThousandServersFitsInMemcachedItem() {
    RingBuilder<String> builder =
        ConsistentHash.<String>builder().circle("ring").option("points", 1);
    Map<String, Long> serverIds = new HashMap<>();
    for (int i = 0; i < 1000; i++) {
      String name = "cache-" + Long.toHexString(random.nextLong()) + ".internal:11211";
      builder.add(name, "");
      serverIds.put(name, random.nextLong());
    }
    ConsistentHash<String> ring = builder.build();
    TopologyLog log = TopologyLog.EMPTY;
    for (int weight = 1; weight <= 30; weight++) {
      log =
          appendFinal(
              log,
              RingDefinition.of(ring.withWeight(ring.members().get(0).name(), weight), 1),
              serverIds);
    }
    assertEquals(17, log.entries().size());
    assertTrue(
        RecordCodec.encode(new LogRecordBody(log, List.of()), LogRecordBody::write).length
            < 1 << 20);
  }

  @Test
  void generationAcceptsStampOfLaterClearButNotOfAnotherGeneration() {
    Generation generation = Generation.create("", 0, random);
    assertTrue(generation.isCurrent("k", generation.withCleared(List.of(KeyRange.ALL)).stamp()));
    for (int i = 0; i < 1000; i++) {
      assertFalse(generation.isCurrent("k", Generation.create("", 0, random).stamp()));
    }
  }

  @Test
  void generationNeverRevivesClearedKeyAndStaysBounded() {
    Generation generation = Generation.create("", 0, random);
    Map<String, Long> stampsByKey = new HashMap<>();
    Set<String> clearedKeys = new HashSet<>();
    for (int i = 0; i < 3000; i++) {
      String key = Integer.toString(random.nextInt(10_000, 20_000));
      stampsByKey.put(key, generation.stamp());
      clearedKeys.remove(key);
      String prefix =
          Integer.toString(random.nextInt(10_000, 20_000)).substring(0, i % 50 == 0 ? 4 : 5);
      generation = generation.withCleared(List.of(new KeyRange(prefix, false)));
      stampsByKey.keySet().stream()
          .filter(other -> other.startsWith(prefix))
          .forEach(clearedKeys::add);
      boolean isExact = i < Generation.MAX_CLEARS;
      for (String other : i % 100 == 0 ? stampsByKey.keySet() : Set.of(key)) {
        boolean isCurrent = generation.isCurrent(other, stampsByKey.get(other));
        assertTrue(clearedKeys.contains(other) ? !isCurrent : isCurrent || !isExact, other);
      }
    }
    assertTrue(generation.clears().size() <= Generation.MAX_CLEARS);
    assertEquals(
        generation,
        RecordCodec.decode(RecordCodec.encode(generation, Generation::write), Generation::read));
  }

  private static TopologyLog appendFinal(
      TopologyLog log, RingDefinition ring, Map<String, Long> serverIds) {
    return log.with(createEntry(log.getNewestEpoch() + 1, ring, serverIds, Stage.FINAL));
  }

  private static TopologyLog.Entry createEntry(
      int epoch, RingDefinition ring, Map<String, Long> serverIds, Stage stage) {
    ServerAssignment assignment = new ServerAssignment(ring, new TreeMap<>(serverIds));
    return new TopologyLog.Entry(CacheTopology.of(epoch, assignment, new TreeSet<>()), stage, 0);
  }

  private TopologyLog createRandomLog() {
    TopologyLog log =
        TopologyLog.EMPTY.withOwner(new LogOwner(1, random.nextInt(2), random.nextBoolean()));
    for (int i = 0; i < 5; i++) {
      Map<String, Long> serverIds =
          Map.of("a", 1L, "bc".substring(i % 2, 1 + i % 2), random.nextLong(2, 4));
      log =
          log.with(
              createEntry(
                  random.nextInt(1, 8),
                  RING,
                  serverIds,
                  List.of(Stage.values()).get(random.nextInt(4))));
    }
    return log;
  }
}
