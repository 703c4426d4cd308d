package dev.hashring.core.cache;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.zone.ReplicaPicker;
import dev.hashring.core.zone.ZoneLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Finds a key's replicas in a ring, while skipping unavailable members. Immutable.
 *
 * <p>Marking such members down in the ring would be rejected by some circles, would move other
 * members' keys in others, and would build a table.
 *
 * @param <T> identifies a server; members may share one
 */
final class ReplicaSelector<T> {
  private final ConsistentHash<?> ring;
  private final ZoneLayout layout;
  private final int replicaCount;

  /** By member index: a list of the member's server, or an empty list if it is unavailable. */
  private final List<List<T>> servers = new ArrayList<>();

  /**
   * Creates a selector.
   *
   * @param ring has all members up
   * @param findServer returns null for a member that is unavailable
   */
  ReplicaSelector(ConsistentHash<?> ring, int copies, Function<Member, @Nullable T> findServer) {
    this.ring = ring;
    List<Member> members = new ArrayList<>();
    for (Member member : ring.members()) {
      T server = findServer.apply(member);
      servers.add(server == null ? List.of() : List.of(server));
      members.add(member.withDown(server == null));
    }
    layout = new ZoneLayout(members);
    replicaCount = Math.min(copies, layout.getAvailableCount());
  }

  /** Returns the distinct servers of the replicas of {@code key}, in order. */
  List<T> findReplicas(String key) {
    if (replicaCount == 0) {
      return List.of();
    }
    long position = ring.placement().hash().hash(key);
    if (replicaCount == 1) {
      int member = ring.circle().owner(position);
      if (servers.get(member).isEmpty()) {
        member = ring.circle().standIn(position, index -> !servers.get(index).isEmpty());
      }
      return member < 0 ? List.of() : servers.get(member);
    }
    ReplicaPicker picker = new ReplicaPicker(layout);
    int count = picker.pickReplicas(ring.circle(), position, replicaCount);
    List<T> replicas = new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      T server = servers.get(picker.getReplica(i)).get(0);
      if (!replicas.contains(server)) {
        replicas.add(server);
      }
    }
    return replicas;
  }
}
