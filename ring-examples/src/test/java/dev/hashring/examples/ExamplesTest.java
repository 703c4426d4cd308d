package dev.hashring.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.config.RingConfig;
import dev.hashring.testing.RedisServers;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The examples mostly wait, so they run concurrently, and their output is captured by thread. */
@Execution(ExecutionMode.CONCURRENT)
class ExamplesTest {
  private static final String[] NO_ARGS = {};
  private static final Path VECTORS = Path.of("../ring-tests/src/test/resources/vectors/classic");
  private static final PrintStream ORIGINAL_OUT = System.out;
  private static final ThreadLocal<OutputStream> THREAD_OUT =
      ThreadLocal.withInitial(() -> ORIGINAL_OUT);

  @BeforeAll
  static void redirectOutput() {
    OutputStream router =
        new OutputStream() {
          @Override
          public void write(int value) throws IOException {
            THREAD_OUT.get().write(value);
          }
        };
    System.setOut(new PrintStream(router, true, UTF_8));
  }

  @AfterAll
  static void restoreOutput() {
    System.setOut(ORIGINAL_OUT);
  }

  @Test
  void spreadMatchesReferenceVectors() throws Throwable {
    assertEquals(
        readExpectedOwners("md5-3-nodes"), parseOwners(captureOutput(() -> Spread.main(NO_ARGS))));
  }

  @Test
  void hashesComparedMatchesReferenceVectors() throws Throwable {
    List<String> lines = captureOutput(() -> HashesCompared.main(NO_ARGS));
    for (int startIndex = 0; startIndex < 33; startIndex += 11) {
      assertEquals(
          readExpectedOwners(lines.get(startIndex) + "-10-nodes"),
          parseOwners(lines.subList(startIndex + 1, startIndex + 11)));
    }
  }

  @Test
  void growthLeavesEveryKeyOnItsOwner() throws Throwable {
    List<String> lines = captureOutput(() -> Growth.main(NO_ARGS));
    assertEquals("30 of 30 keys are readable", lines.get(5));
    Map<String, String> ownersAtInsertion =
        readExpectedOwners("growth-3-nodes", "growth-4-nodes", "growth-5-nodes");
    Map<String, String> owners = parseOwners(lines.subList(0, 5));
    assertEquals(
        Set.of("key0", "key1", "key2", "key7", "key12", "key17", "key19"),
        ownersAtInsertion.keySet().stream()
            .filter(key -> !ownersAtInsertion.get(key).equals(owners.get(key)))
            .collect(Collectors.toSet()));
    ConsistentHash<Member> ring =
        RingConfig.read(VECTORS.resolve("growth-5-nodes/ring.json")).ring();
    owners.forEach((key, node) -> assertEquals(ring.locate(key).name(), node));
  }

  @Test
  void routingExamplesPrintExpectedPlacement() throws Throwable {
    captureOutput(() -> ZonedReplicas.main(NO_ARGS))
        .forEach(
            line -> assertTrue(Stream.of("east", "north", "west").allMatch(line::contains), line));
    List<String> outage =
        captureOutput(() -> Outage.main(NO_ARGS)).stream()
            .map(line -> line.replaceFirst(".*: ", ""))
            .toList();
    assertEquals(outage.get(0), outage.get(2));
    assertNotEquals(outage.get(0), outage.get(1));
    assertTrue(
        captureOutput(() -> MultiGet.main(NO_ARGS)).get(0).endsWith("cart:{ada} profile:{ada}"));
    assertTrue(
        captureOutput(() -> WhatWillMove.main(NO_ARGS)).get(1).endsWith("the minimum is 6.25%"));
  }

  @Test
  void httpRouterKeepsUserAffinityAndServesBurst() throws Throwable {
    List<String> lines = captureOutput(() -> HttpRouter.main(NO_ARGS));
    assertTrue(lines.get(0).matches(".*\\{[abc]=5}"), lines.get(0));
    assertEquals(
        40,
        Pattern.compile("\\b[a-d]=(\\d+)")
            .matcher(lines.get(1))
            .results()
            .mapToInt(count -> Integer.parseInt(count.group(1)))
            .sum());
  }

  @Test
  void takeOverKeepsEveryKey() throws Throwable {
    RedisServers.requireInstalled();
    assertEquals(
        2,
        captureOutput(() -> TakeOver.main(NO_ARGS)).stream()
            .filter(line -> line.matches(".*moved \\d{3}, and 1000 of 1000.*"))
            .count());
  }

  @Test
  void workersRedistributePartitionsEvenly() throws Throwable {
    assertEquals(
        List.of("6", "6", "0", "4", "4", "4", "0", "6", "6"),
        captureOutput(() -> Workers.main(NO_ARGS)).stream()
            .filter(line -> line.startsWith(" "))
            .map(line -> line.replaceFirst(".*has ", ""))
            .toList());
  }

  @Test
  void failoverUsesFallbackNodeUntilOwnerRecovers() throws Throwable {
    RedisServers.requireInstalled();
    // The owner may still execute the command that timed out.
    assertEquals(
        List.of("[apples]", "[bread]", "[bread, cheese]", "[apples, dates]"),
        captureOutput(() -> Failover.main(NO_ARGS)).stream()
            .map(line -> line.substring(line.lastIndexOf('[')).replace("bread, dates", "dates"))
            .toList());
  }

  @Test
  void cacheRefillsWithoutStaleReads() throws Throwable {
    List<String> hitRateLines =
        captureOutput(() -> Cache.main(NO_ARGS)).stream()
            .filter(line -> line.contains("hits"))
            .toList();
    hitRateLines.forEach(line -> assertTrue(line.endsWith(" 0 stale"), line));
    assertEquals(3, hitRateLines.stream().filter(line -> line.contains("100% hits")).count());
  }

  @Test
  void rateLimiterCountsExactly() throws Throwable {
    assertTrue(captureOutput(() -> RateLimiter.main(NO_ARGS)).get(0).startsWith("100000 requests"));
  }

  @Test
  void sentinelFailoverKeepsCounterExact() throws Throwable {
    RedisServers.requireInstalled();
    assertEquals(
        "1000 increments were made, and the counter is 1000",
        captureOutput(() -> SentinelFailover.main(NO_ARGS)).get(3));
  }

  private static List<String> captureOutput(Executable example) throws Throwable {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    THREAD_OUT.set(out);
    try {
      example.execute();
    } finally {
      THREAD_OUT.remove();
    }
    return out.toString(UTF_8).lines().toList();
  }

  /** Parses lines of the form {@code node ...: key key}. Fails if a key is on two nodes. */
  private static Map<String, String> parseOwners(List<String> lines) {
    return lines.stream()
        .flatMap(
            line ->
                Stream.of(line.replaceFirst(".*: ", "").split(" "))
                    .map(key -> Map.entry(key, line.substring(0, "hoge1".length()))))
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  private static Map<String, String> readExpectedOwners(String... vectorNames) throws IOException {
    Map<String, String> owners = new HashMap<>();
    for (String name : vectorNames) {
      Files.readAllLines(VECTORS.resolve(name + "/expected.tsv")).stream()
          .map(line -> line.split("\t", -1))
          .forEach(fields -> owners.put(fields[0], fields[1]));
    }
    return owners;
  }
}
