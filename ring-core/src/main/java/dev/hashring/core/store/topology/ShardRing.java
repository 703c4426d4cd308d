package dev.hashring.core.store.topology;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;

import dev.hashring.api.Circle;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A ring whose members are shards. The keys of a lost member belong to their fallback nodes. */
public final class ShardRing {
  /** The ring as it is recorded, lost members included. */
  public final ConsistentHash<Member> ring;

  /** The members that are not lost. */
  public final List<Shard> shards;

  private final @Nullable Shard[] shardsByMemberIndex;
  private final HashFunction hash;
  private final Circle circle;

  ShardRing(ConsistentHash<Member> ring, @Nullable Shard[] shardsByMemberIndex) {
    this.ring = ring;
    this.shardsByMemberIndex = shardsByMemberIndex;
    shards = Arrays.stream(shardsByMemberIndex).filter(Objects::nonNull).toList();
    hash = ring.placement().hash();
    circle = ring.circle();
    if (shards.isEmpty()) {
      throw TopologyRecord.createCorruptRecordException();
    }
  }

  public Shard findOwner(String key) {
    long position = hash.hash(key);
    Shard owner = shardsByMemberIndex[circle.owner(position)];
    return owner != null ? owner : findFallback(position);
  }

  /**
   * Returns the {@code keys} that {@code shard} does not own, in order. Faster than single lookups.
   */
  public List<String> filterNotOwnedBy(Shard shard, List<String> keys) {
    if (hasLostNodes() || !shards.contains(shard)) {
      // Member names cannot identify a fallback node, or distinguish two shards with one name.
      return keys.stream()
          .filter(key -> findOwner(key) != shard)
          .collect(toCollection(ArrayList::new));
    }
    List<Member> owners = ring.locateAll(keys);
    List<String> notOwned = new ArrayList<>();
    for (int i = 0; i < keys.size(); i++) {
      if (!owners.get(i).name().equals(shard.getName())) {
        notOwned.add(keys.get(i));
      }
    }
    return notOwned;
  }

  public boolean hasLostNodes() {
    return shards.size() < shardsByMemberIndex.length;
  }

  /**
   * If no remaining member has a position on the circle, the first of them is the fallback node.
   */
  private Shard findFallback(long position) {
    int memberIndex = circle.standIn(position, index -> shardsByMemberIndex[index] != null);
    return memberIndex < 0 ? shards.get(0) : requireNonNull(shardsByMemberIndex[memberIndex]);
  }
}
