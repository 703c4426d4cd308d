package dev.hashring.compat;

import com.google.auto.service.AutoService;
import dev.hashring.api.Circle;
import dev.hashring.api.CircleProvider;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Options;
import dev.hashring.api.PointCircle;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** The {@code ring_hash} policy of gRPC's C core. */
@AutoService(CircleProvider.class)
public final class RingHashProvider extends CompatibleProvider {
  private static final String MIN_RING_SIZE = "minRingSize";
  private static final String MAX_RING_SIZE = "maxRingSize";

  /** Corresponds to the channel argument {@code grpc.lb.ring_hash.ring_size_cap}. */
  private static final String RING_SIZE_CAP = "ringSizeCap";

  private static final int DEFAULT_MIN_SIZE = 1024;
  private static final int DEFAULT_MAX_SIZE = 4096;
  private static final int SIZE_LIMIT = 1 << 23;

  /** The bounds on the number of points, with the cap applied. */
  private record SizeBounds(int min, int max) {}

  /** Called by the service loader. */
  public RingHashProvider() {
    super("ring-hash", KeyHash.XXH64, Map.of());
  }

  @Override
  public Set<String> options() {
    return Set.of(MIN_RING_SIZE, MAX_RING_SIZE, RING_SIZE_CAP);
  }

  @Override
  public Map<String, ?> checkOptions(Options options) {
    SizeBounds bounds = parseSizeBounds(options);
    return Map.of(
        MIN_RING_SIZE, bounds.min(),
        MAX_RING_SIZE, bounds.max(),
        RING_SIZE_CAP, Math.max(DEFAULT_MAX_SIZE, bounds.max()));
  }

  @Override
  public void checkMembers(List<Member> members, Options options) {
    requirePositiveIntegerWeights(members);
  }

  @Override
  public Circle create(List<Member> members, HashFunction hash, Options options) {
    int[] pointCounts = computePointCounts(members, parseSizeBounds(options));
    IntFunction<long[]> points =
        i ->
            IntStream.range(0, pointCounts[i])
                .mapToLong(pointIndex -> hash.hash(members.get(i).name() + "_" + pointIndex))
                .toArray();
    return PointCircle.of(members, hash.bits(), points, Comparator.naturalOrder());
  }

  /** Counts members that are down too, and accumulates the same rounding error as gRPC. */
  private static int[] computePointCounts(List<Member> members, SizeBounds bounds) {
    double totalWeight = members.stream().mapToDouble(Member::weight).sum();
    double minShare =
        members.stream().mapToDouble(Member::weight).min().orElseThrow() / totalWeight;
    double scale = Math.min(Math.ceil(minShare * bounds.min()) / minShare, bounds.max());
    int[] pointCounts = new int[members.size()];
    double targetCount = 0;
    int totalCount = 0;
    for (int i = 0; i < pointCounts.length; i++) {
      targetCount += scale * (members.get(i).weight() / totalWeight);
      pointCounts[i] = (int) Math.ceil(targetCount) - totalCount;
      totalCount += pointCounts[i];
    }
    return pointCounts;
  }

  private static SizeBounds parseSizeBounds(Options options) {
    int min = options.integer(MIN_RING_SIZE, DEFAULT_MIN_SIZE, 1, SIZE_LIMIT);
    int max = options.integer(MAX_RING_SIZE, DEFAULT_MAX_SIZE, 1, SIZE_LIMIT);
    int cap = options.integer(RING_SIZE_CAP, DEFAULT_MAX_SIZE, 1, SIZE_LIMIT);
    if (min > max) {
      throw options.refuse(
          MIN_RING_SIZE, "is " + min + ", and must not exceed \"maxRingSize\", which is " + max);
    }
    return new SizeBounds(Math.min(min, cap), Math.min(max, cap));
  }
}
