package dev.hashring.core.analysis;

import dev.hashring.api.Arcs;
import dev.hashring.core.Changes;
import dev.hashring.core.ConsistentHash;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;

/**
 * The key movement caused by replacing one ring with another. Immutable. Shares are fractions from
 * 0 to 1, and members are matched by name.
 *
 * <p>{@link #moved} is the sum of {@link #minimum}, {@link #extra} and {@link #needless}.
 */
public final class Plan {
  /**
   * The keys that move from one member to another.
   *
   * @param from the old owner's name
   * @param to the new owner's name
   * @param share the fraction of all keys
   */
  public record Move(String from, String to, double share) {}

  /**
   * A range of unsigned positions that changes owner.
   *
   * @param after the exclusive start; the range wraps around unless it is less than {@code last}
   * @param last the inclusive end
   * @param from the old owner's name
   * @param to the new owner's name
   */
  public record Arc(long after, long last, String from, String to) {}

  /**
   * The total movement to and from one member.
   *
   * @param name the member's name
   * @param gained the share that moves to it
   * @param lost the share that moves from it
   */
  public record Change(String name, double gained, double lost) {}

  private static final int MAX_CHANGES_IN_STRING = 10;

  private final ConsistentHash<?> before;
  private final ConsistentHash<?> after;
  private final TransferMatrix matrix;
  private final List<Move> moves;
  private final double movedShare;
  private final Basis basis;
  private final long keyCount;

  private Plan(
      ConsistentHash<?> before,
      ConsistentHash<?> after,
      TransferMatrix matrix,
      Basis basis,
      long keyCount) {
    this.before = before;
    this.after = after;
    this.matrix = matrix;
    this.moves = matrix.listMoves((double) Math.max(1, keyCount));
    this.movedShare = moves.stream().mapToDouble(Move::share).sum();
    this.basis = basis;
    this.keyCount = keyCount;
  }

  /**
   * Compares {@code before} with {@code after}: exactly if both have arcs and give keys the same
   * positions, and otherwise from a sample of keys.
   *
   * @throws dev.hashring.core.NoMemberException if either ring has no available member
   */
  public static Plan between(ConsistentHash<?> before, ConsistentHash<?> after) {
    return between(before, after, 1);
  }

  /**
   * As {@link #between(ConsistentHash, ConsistentHash)}, counting each of a key's {@linkplain
   * ConsistentHash#replicas replicas}. Shares are then fractions of all replicas, and reordering a
   * replica list is not a move. If one ring has too few members, its missing replicas move from or
   * to the empty name.
   *
   * @throws IllegalArgumentException unless {@code replicas} is from 1 to 32
   */
  public static Plan between(ConsistentHash<?> before, ConsistentHash<?> after, int replicas) {
    ArcMergeIterator segment = mergeArcs(before, after).orElse(null);
    if (segment == null) {
      return AnalysisSupport.analyzeSample(createTally(before, after, replicas, Basis.SAMPLE));
    }
    TransferMatrix matrix = new TransferMatrix(before, after, replicas);
    ReplicaIndexLookup oldLookup = new ReplicaIndexLookup(before, matrix.getReplicaCount());
    ReplicaIndexLookup newLookup = new ReplicaIndexLookup(after, matrix.getReplicaCount());
    int hashBits = before.placement().hash().bits();
    while (segment.next()) {
      if (matrix.getReplicaCount() > 1) {
        matrix.addTransfers(
            oldLookup.findReplicas(segment.end),
            newLookup.findReplicas(segment.end),
            segment.computeShare(hashBits));
      } else if (matrix.isMove(segment.oldOwner, segment.newOwner)) {
        matrix.addTransfer(segment.oldOwner, segment.newOwner, segment.computeShare(hashBits));
      }
    }
    return new Plan(before, after, matrix, Basis.ARCS, 0);
  }

  /** Returns an accumulator that compares two rings with the caller's keys. */
  public static Tally<Plan> tally(ConsistentHash<?> before, ConsistentHash<?> after) {
    return tally(before, after, 1);
  }

  /**
   * As {@link #tally(ConsistentHash, ConsistentHash)}, counting replicas as {@link
   * #between(ConsistentHash, ConsistentHash, int)} does.
   */
  public static Tally<Plan> tally(ConsistentHash<?> before, ConsistentHash<?> after, int replicas) {
    return createTally(before, after, replicas, Basis.KEYS);
  }

  private static Tally<Plan> createTally(
      ConsistentHash<?> before, ConsistentHash<?> after, int replicas, Basis basis) {
    TransferMatrix matrix = new TransferMatrix(before, after, replicas);
    ReplicaIndexLookup oldLookup = new ReplicaIndexLookup(before, matrix.getReplicaCount());
    ReplicaIndexLookup newLookup = new ReplicaIndexLookup(after, matrix.getReplicaCount());
    boolean samePositions = before.placement().sharesPositionsWith(after.placement());
    return new Tally<>() {
      private long keyCount;

      @Override
      public void add(byte[] bytes, int offset, int length) {
        long oldPosition = before.placement().hash().hash(bytes, offset, length);
        long newPosition =
            samePositions ? oldPosition : after.placement().hash().hash(bytes, offset, length);
        if (matrix.getReplicaCount() == 1) {
          matrix.addTransfer(
              before.circle().owner(oldPosition), after.circle().owner(newPosition), 1);
        } else {
          matrix.addTransfers(
              oldLookup.findReplicas(oldPosition), newLookup.findReplicas(newPosition), 1);
        }
        keyCount++;
      }

      @Override
      public Plan result() {
        return new Plan(before, after, matrix, basis, AnalysisSupport.requireKeys(keyCount));
      }
    };
  }

  private static Optional<ArcMergeIterator> mergeArcs(
      ConsistentHash<?> before, ConsistentHash<?> after) {
    if (!before.placement().sharesPositionsWith(after.placement())) {
      return Optional.empty();
    }
    Optional<Arcs> oldArcs = before.circle().arcs();
    return oldArcs.flatMap(
        arcs -> after.circle().arcs().map(newArcs -> new ArcMergeIterator(arcs, newArcs)));
  }

  /** Returns the differences between the settings and members of the two rings. */
  public Changes differences() {
    return Changes.between(before, after);
  }

  /** Returns the share that moves to a different member. */
  public double moved() {
    return movedShare;
  }

  /**
   * Returns the minimum share that a perfectly uniform placement would move. A real ring moves
   * slightly less if it gives a changed member less than its fair share.
   */
  public double minimum() {
    return matrix.computeMinMovedShare();
  }

  /**
   * Returns the share that moves to or from changed members in excess of {@link #minimum}. It is
   * large when one member replaces another, since both exchange keys with all other members. A
   * ring's imbalance can make it slightly negative.
   */
  public double extra() {
    double extra = movedShare - minimum() - needless();
    return Math.abs(extra) < 1e-12 ? 0 : extra; // A smaller value is floating-point error.
  }

  /** Returns the share that moves between unchanged members. */
  public double needless() {
    Set<String> unchanged = matrix.findUnchangedMembers();
    return moves.stream()
        .filter(move -> unchanged.contains(move.from()) && unchanged.contains(move.to()))
        .mapToDouble(Move::share)
        .sum();
  }

  /** Returns the share that moves between each pair of members, largest first. */
  public List<Move> moves() {
    return moves;
  }

  /** Returns the totals of each member that gains or loses keys, sorted by name. */
  public List<Change> changes() {
    Map<String, double[]> totals = new HashMap<>();
    for (Move move : moves) {
      totals.computeIfAbsent(move.to(), name -> new double[2])[0] += move.share();
      totals.computeIfAbsent(move.from(), name -> new double[2])[1] += move.share();
    }
    return totals.entrySet().stream()
        .sorted(Map.Entry.comparingByKey())
        .map(total -> new Change(total.getKey(), total.getValue()[0], total.getValue()[1]))
        .toList();
  }

  /**
   * Returns the maximal ranges of positions that change owner, sorted by end position. Replicas
   * other than the owner are ignored.
   *
   * @throws IllegalStateException unless the basis is {@link Basis#ARCS}
   */
  public List<Arc> arcs() {
    if (basis != Basis.ARCS) {
      throw new IllegalStateException("arcs() requires a plan with basis ARCS, not " + basis);
    }
    long maxPosition = -1L >>> (Long.SIZE - before.placement().hash().bits());
    List<Arc> arcs = new ArrayList<>();
    for (ArcMergeIterator segment = mergeArcs(before, after).orElseThrow(); segment.next(); ) {
      if (matrix.isMove(segment.oldOwner, segment.newOwner)) {
        arcs.add(
            new Arc(
                segment.isFirst() ? maxPosition : segment.start,
                segment.end,
                before.members().get(segment.oldOwner).name(),
                after.members().get(segment.newOwner).name()));
        coalesceIfAdjacent(arcs, arcs.size() - 2, arcs.size() - 1);
      }
    }
    if (arcs.size() > 1) {
      coalesceIfAdjacent(arcs, arcs.size() - 1, 0);
    }
    return Collections.unmodifiableList(arcs);
  }

  private static void coalesceIfAdjacent(List<Arc> arcs, int firstIndex, int secondIndex) {
    if (firstIndex >= 0) {
      Arc a = arcs.get(firstIndex);
      Arc b = arcs.get(secondIndex);
      if (a.last() == b.after() && a.from().equals(b.from()) && a.to().equals(b.to())) {
        arcs.set(secondIndex, new Arc(a.after(), b.last(), a.from(), a.to()));
        arcs.remove(firstIndex);
      }
    }
  }

  /** Returns the number of replicas counted per key, at most what the larger ring can provide. */
  public int replicas() {
    return matrix.getReplicaCount();
  }

  /** Returns the input that the shares were computed from. */
  public Basis basis() {
    return basis;
  }

  /** Returns false if the shares are estimated from a sample. */
  public boolean exact() {
    return basis != Basis.SAMPLE;
  }

  /** Returns the number of keys counted or sampled; 0 for {@link Basis#ARCS}. */
  public long keys() {
    return keyCount;
  }

  /** Returns the moved share, the minimum and the first ten differences. */
  @Override
  public String toString() {
    List<String> lines = differences().lines();
    StringJoiner parts = new StringJoiner("; ", "Plan[", "]");
    parts.add("moves " + formatPercent(movedShare) + (replicas() == 1 ? " of keys" : " of copies"));
    parts.add("minimum " + formatPercent(minimum()));
    lines.stream().limit(MAX_CHANGES_IN_STRING).forEach(parts::add);
    if (lines.size() > MAX_CHANGES_IN_STRING) {
      parts.add((lines.size() - MAX_CHANGES_IN_STRING) + " more changes");
    }
    return parts.toString();
  }

  private static String formatPercent(double share) {
    return String.format(Locale.ROOT, "%.2f%%", 100 * share);
  }
}
