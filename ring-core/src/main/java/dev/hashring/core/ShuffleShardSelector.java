package dev.hashring.core;

import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.core.circle.ShardCircle;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Selects a key's shuffle shard: its replicas on a {@link ShardCircle} on which no member is down.
 * Thread-safe and lock-free.
 */
final class ShuffleShardSelector {
  final HashFunction keyHash;

  private final ReplicaLocator locator;
  private final Integer[] memberIndexes;

  /** Throws {@link NoMemberException} if none of {@code members} has a positive weight. */
  ShuffleShardSelector(Placement placement, List<Member> members) {
    keyHash = placement.createShardKeyHash();
    List<Member> allUp =
        members.stream().map(member -> member.down() ? member.withDown(false) : member).toList();
    locator = new ReplicaLocator(new ShardCircle(allUp), allUp);
    memberIndexes = IntStream.range(0, members.size()).boxed().toArray(Integer[]::new);
  }

  /** Returns the member indexes of the shard at a {@code position} from {@link #keyHash}. */
  Integer[] selectMemberIndexes(long position, int size) {
    if (size < 1) {
      throw new IllegalArgumentException("the shard size must be positive, not " + size);
    }
    Integer[] selected = new Integer[Math.min(size, memberIndexes.length)];
    return Arrays.copyOf(selected, locator.findReplicas(position, memberIndexes, selected));
  }
}
