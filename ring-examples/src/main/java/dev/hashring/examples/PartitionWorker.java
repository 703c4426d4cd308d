package dev.hashring.examples;

import dev.hashring.api.Member;
import dev.hashring.core.Assignment;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.LiveRing;
import dev.hashring.core.config.RingConfig;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One process of {@link Workers}. It watches a ring file, and computes its partitions without
 * coordination.
 */
final class PartitionWorker {
  private static final List<String> PARTITIONS =
      IntStream.range(10, 22).mapToObj(i -> "p" + i).toList();

  private final String name;
  private final LiveRing<Member> liveRing;
  private Assignment<Member> assignment;

  private PartitionWorker(String name, LiveRing<Member> liveRing) {
    this.name = name;
    this.liveRing = liveRing;
    assignment = Assignment.of(liveRing.ring(), List.of());
  }

  /** Takes the ring file and this worker's name, and runs until its standard input is closed. */
  public static void main(String[] args) throws IOException {
    try (LiveRing<Member> liveRing = RingConfig.watch(Path.of(args[0]), member -> member)) {
      PartitionWorker worker = new PartitionWorker(args[1], liveRing);
      // Register the listener before the first update, so that no change is missed.
      liveRing.onChange((before, after) -> worker.updateAssignment());
      worker.updateAssignment();
      System.in.transferTo(OutputStream.nullOutputStream());
    }
  }

  private synchronized void updateAssignment() {
    ConsistentHash<Member> ring = liveRing.ring();
    Assignment<Member> next = Assignment.of(ring, PARTITIONS);
    System.out.printf(
        "%s stops %s, starts %s and has %d%n",
        name, next.lost(assignment, name), next.gained(assignment, name), next.keysOf(name).size());
    assignment = next;
  }
}
