package dev.hashring.core.analysis;

import dev.hashring.api.Arcs;
import dev.hashring.api.Circle;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.zone.ZoneLayout;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The distribution of a ring's keys, or of all their replicas, over its members. Immutable. Shares
 * are fractions from 0 to 1.
 */
public final class Balance {
  /**
   * The load of one member or zone.
   *
   * @param name the name of the member or zone
   * @param share its fraction of all keys or replicas
   * @param fairShare its fraction of the total available weight; 0 if it is down or has weight 0
   */
  public record Share(String name, double share, double fairShare) {
    /** Returns {@code share / fairShare}, ideally 1; or 0 if {@code fairShare} is 0. */
    public double toFair() {
      return fairShare == 0 ? 0 : share / fairShare;
    }

    private Share plus(Share other) {
      return new Share(name, share + other.share, fairShare + other.fairShare);
    }
  }

  /** The fraction by which a zone can exceed its fair share without being reported. */
  private static final double OVERLOAD_TOLERANCE = 0.1;

  private final List<Member> members;
  private final int replicaCount;
  private final List<Share> shares;
  private final Basis basis;
  private final long keyCount;

  private Balance(
      ConsistentHash<?> ring, int replicaCount, double[] loads, Basis basis, long keyCount) {
    double[] fairShares = Member.fairShares(ring.members());
    double totalLoad = (double) Math.max(1, keyCount) * replicaCount;
    this.members = ring.members();
    this.replicaCount = replicaCount;
    this.shares =
        IntStream.range(0, fairShares.length)
            .mapToObj(i -> new Share(members.get(i).name(), loads[i] / totalLoad, fairShares[i]))
            .toList();
    this.basis = basis;
    this.keyCount = keyCount;
  }

  /**
   * Measures {@code ring} exactly from its arcs, or from a sample of keys if it has no arcs.
   *
   * @throws dev.hashring.core.NoMemberException if no member is available
   */
  public static Balance of(ConsistentHash<?> ring) {
    return of(ring, 1);
  }

  /**
   * As {@link #of(ConsistentHash)}, counting each of a key's {@linkplain ConsistentHash#replicas
   * replicas}. Shares are then fractions of all replicas.
   *
   * @throws IllegalArgumentException unless {@code replicas} is from 1 to 32
   */
  public static Balance of(ConsistentHash<?> ring, int replicas) {
    Arcs arcs = ring.circle().arcs().orElse(null);
    if (arcs == null) {
      return AnalysisSupport.analyzeSample(createTally(ring, replicas, Basis.SAMPLE));
    }
    int replicaCount = ReplicaIndexLookup.countReplicas(ring, replicas);
    ReplicaIndexLookup lookup = new ReplicaIndexLookup(ring, replicaCount);
    int hashBits = ring.placement().hash().bits();
    double[] loads = new double[ring.members().size() + 1];
    long start = 0;
    for (int arcIndex = 0; arcIndex < arcs.count(); arcIndex++) {
      long end = arcs.end(arcIndex);
      double share = AnalysisSupport.computeArcShare(start, end, arcIndex == 0, hashBits);
      for (int memberIndex : lookup.findReplicas(end)) {
        loads[memberIndex] += share;
      }
      start = end;
    }
    return new Balance(ring, replicaCount, loads, Basis.ARCS, 0);
  }

  /** Returns an accumulator that measures {@code ring} with the caller's keys. */
  public static Tally<Balance> tally(ConsistentHash<?> ring) {
    return tally(ring, 1);
  }

  /** As {@link #tally(ConsistentHash)}, counting replicas as {@link #of(ConsistentHash, int)}. */
  public static Tally<Balance> tally(ConsistentHash<?> ring, int replicas) {
    return createTally(ring, replicas, Basis.KEYS);
  }

  private static Tally<Balance> createTally(ConsistentHash<?> ring, int replicas, Basis basis) {
    int replicaCount = ReplicaIndexLookup.countReplicas(ring, replicas);
    ReplicaIndexLookup lookup = new ReplicaIndexLookup(ring, replicaCount);
    HashFunction hash = ring.placement().hash();
    Circle circle = ring.circle();
    long[] counts = new long[ring.members().size() + 1];
    return new Tally<>() {
      @Override
      public void add(byte[] bytes, int offset, int length) {
        long position = hash.hash(bytes, offset, length);
        if (replicaCount == 1) {
          counts[circle.owner(position)]++; // Fast path for the common case.
          return;
        }
        for (int memberIndex : lookup.findReplicas(position)) {
          counts[memberIndex]++;
        }
      }

      @Override
      public Balance result() {
        return fromCounts(ring, replicaCount, counts, basis);
      }
    };
  }

  static Balance fromCounts(ConsistentHash<?> ring, int replicaCount, long[] counts, Basis basis) {
    long keyCount = AnalysisSupport.requireKeys(Arrays.stream(counts).sum() / replicaCount);
    double[] loads = Arrays.stream(counts).asDoubleStream().toArray();
    return new Balance(ring, replicaCount, loads, basis, keyCount);
  }

  /** Returns each member's share, in the order of {@link ConsistentHash#members}. */
  public List<Share> members() {
    return shares;
  }

  /** Returns each zone's share, sorted by name. Members without a zone share the empty name. */
  public List<Share> zones() {
    Map<String, Share> sharesByZone = new TreeMap<>();
    for (int i = 0; i < shares.size(); i++) {
      String zone = ZoneLayout.getZoneName(members.get(i));
      sharesByZone.merge(
          zone, new Share(zone, shares.get(i).share(), shares.get(i).fairShare()), Share::plus);
    }
    return List.copyOf(sharesByZone.values());
  }

  /**
   * Returns the zones of below-average weight whose load exceeds their fair share by more than 10%.
   * This occurs because replicas are spread over zones regardless of zone weight.
   */
  public List<Share> overloadedZones() {
    List<Share> activeZones = zones().stream().filter(zone -> zone.fairShare() > 0).toList();
    return activeZones.stream()
        .filter(zone -> replicaCount > 1 && zone.fairShare() * activeZones.size() < 1 - 1e-9)
        .filter(
            zone -> zone.toFair() > 1 + Math.max(OVERLOAD_TOLERANCE, computeSamplingError(zone)))
        .toList();
  }

  /** Returns the most loaded member: the one with the highest {@link Share#toFair}. */
  public Share fullest() {
    return streamAvailableShares().max(Comparator.comparingDouble(Share::toFair)).orElseThrow();
  }

  /** Returns the least loaded available member: the one with the lowest {@link Share#toFair}. */
  public Share emptiest() {
    return streamAvailableShares().min(Comparator.comparingDouble(Share::toFair)).orElseThrow();
  }

  /** Returns the ratio of the most loaded member's share to its fair share. */
  public double peakToFair() {
    return fullest().toFair();
  }

  /** Returns the number of replicas counted per key, at most the number of available members. */
  public int replicas() {
    return replicaCount;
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

  @Override
  public String toString() {
    return String.format(
        Locale.ROOT,
        "Balance[fullest %s at %.3f of its fair share, emptiest %s at %.3f%s]",
        fullest().name(),
        peakToFair(),
        emptiest().name(),
        emptiest().toFair(),
        replicaCount == 1 ? "" : ", with " + replicaCount + " replicas");
  }

  /** Returns three standard deviations of the count of {@code zone}, relative to its mean. */
  private double computeSamplingError(Share zone) {
    return keyCount == 0 ? 0 : 3 / Math.sqrt(zone.fairShare() * (double) keyCount * replicaCount);
  }

  private Stream<Share> streamAvailableShares() {
    return shares.stream().filter(share -> share.fairShare() > 0);
  }
}
