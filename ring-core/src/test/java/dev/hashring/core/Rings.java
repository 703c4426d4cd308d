package dev.hashring.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.fail;

import dev.hashring.api.Arcs;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Factories and assertions for tests of rings. */
public final class Rings {
  /**
   * Hashes a decimal number to itself, and a label such as {@code oak#1} to that member's point.
   */
  private record FixedPointHash(Map<String, long[]> points) implements HashFunction {
    @Override
    public String name() {
      return "stub";
    }

    @Override
    public int bits() {
      return 64;
    }

    @Override
    public long hash(byte[] bytes, int offset, int length) {
      String[] parts = new String(bytes, offset, length, UTF_8).split("#", -1);
      return parts.length == 1
          ? Long.parseLong(parts[0])
          : points.get(parts[0])[Integer.parseInt(parts[1])];
    }
  }

  private Rings() {}

  /**
   * Returns a ring of {@code names}. {@code points} must also cover members that are added later.
   */
  public static ConsistentHash<String> createWithPoints(
      Map<String, long[]> points, String... names) {
    RingBuilder<String> builder =
        ConsistentHash.<String>builder()
            .circle("ring")
            .hash(new FixedPointHash(points))
            .option("points", 1);
    Arrays.stream(names)
        .forEach(name -> builder.add(Member.named(name).withWeight(points.get(name).length), name));
    return builder.build();
  }

  public static ConsistentHash<String> of(String circle, List<Member> members) {
    RingBuilder<String> builder = ConsistentHash.<String>builder().circle(circle);
    members.forEach(member -> builder.add(member, member.name()));
    return builder.build();
  }

  public static List<Member> createMembers(int count) {
    return IntStream.range(0, count).mapToObj(i -> Member.named("node-" + i)).toList();
  }

  public static List<String> createKeys(int count) {
    return IntStream.range(0, count).mapToObj(i -> "key" + i).toList();
  }

  /**
   * Runs {@code action} on {@code threadCount} threads concurrently, and propagates any failure.
   */
  public static void runConcurrently(int threadCount, Runnable action) {
    CompletableFuture.allOf(
            Stream.generate(
                    () -> CompletableFuture.runAsync(action, task -> new Thread(task).start()))
                .limit(threadCount)
                .toArray(CompletableFuture<?>[]::new))
        .orTimeout(1, TimeUnit.MINUTES)
        .join();
  }

  /** Fails at the first arc whose end or owner differs. */
  public static void assertSameArcs(ConsistentHash<?> expected, ConsistentHash<?> actual) {
    Arcs expectedArcs = expected.circle().arcs().orElseThrow();
    Arcs actualArcs = actual.circle().arcs().orElseThrow();
    for (int arc = 0; arc < Math.min(expectedArcs.count(), actualArcs.count()); arc++) {
      String expectedOwner = expected.members().get(expectedArcs.ownerOf(arc)).name();
      String actualOwner = actual.members().get(actualArcs.ownerOf(arc)).name();
      if (expectedArcs.end(arc) != actualArcs.end(arc) || !expectedOwner.equals(actualOwner)) {
        fail(
            "arc %d should end at %x with %s, but ends at %x with %s, in %s"
                .formatted(
                    arc,
                    expectedArcs.end(arc),
                    expectedOwner,
                    actualArcs.end(arc),
                    actualOwner,
                    new RingSpec(actual.placement().circle(), actual.members())));
      }
    }
    assertEquals(expectedArcs.count(), actualArcs.count(), "arc count");
  }
}
