package dev.hashring.core.circle;

import com.google.auto.service.AutoService;
import dev.hashring.api.Circle;
import dev.hashring.api.CircleProvider;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Options;
import dev.hashring.api.PointCircle;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * Provides the {@code ring} circle: the virtual points of Karger et al., "Consistent hashing and
 * random trees".
 */
@AutoService(CircleProvider.class)
public final class RingProvider implements CircleProvider {
  private static final String POINTS = "points";

  /** Ketama's point count, at which members' shares vary by about 8%. */
  private static final int DEFAULT_POINTS = 160;

  /** Called by the service loader. */
  public RingProvider() {}

  @Override
  public String name() {
    return "ring";
  }

  @Override
  public Set<String> options() {
    return Set.of(POINTS, PointLabelTemplate.OPTION);
  }

  @Override
  public Map<String, ?> checkOptions(Options options) {
    return Map.of(
        POINTS,
        parsePointsPerWeight(options),
        PointLabelTemplate.OPTION,
        new PointLabelTemplate(options).template);
  }

  @Override
  public void checkMembers(List<Member> members, Options options) {
    int pointsPerWeight = parsePointsPerWeight(options);
    double maxWeight = members.stream().mapToDouble(Member::weight).max().orElse(0);
    if (maxWeight > 0 && Math.round(pointsPerWeight * maxWeight) == 0) {
      throw options.refuse(
          POINTS,
          "is too small at "
              + pointsPerWeight
              + ": the maximum weight, "
              + maxWeight
              + ", rounds to 0 points; scale the weights so that a typical weight is about 1");
    }
    PointCircle.checkSize(
        members.stream().mapToDouble(member -> countPoints(member, pointsPerWeight)).sum());
  }

  /** A weight affects placement only through its point count. */
  @Override
  public List<Member> canonical(List<Member> members, Options options) {
    int pointsPerWeight = parsePointsPerWeight(options);
    return members.stream()
        .filter(Member::takesKeys)
        .map(member -> member.withWeight(countPoints(member, pointsPerWeight)))
        .sorted(Member.BY_NAME)
        .toList();
  }

  @Override
  public Circle create(List<Member> members, HashFunction hash, Options options) {
    return PointCircle.of(members, hash.bits(), createPointGenerator(hash, options));
  }

  @Override
  public Circle change(Circle previous, List<Member> members, HashFunction hash, Options options) {
    return ((PointCircle) previous).change(members, createPointGenerator(hash, options));
  }

  private static Function<Member, long[]> createPointGenerator(HashFunction hash, Options options) {
    int pointsPerWeight = parsePointsPerWeight(options);
    PointLabelTemplate label = new PointLabelTemplate(options);
    return member ->
        label.computePoints(member.name(), (int) countPoints(member, pointsPerWeight), hash);
  }

  private static int parsePointsPerWeight(Options options) {
    return options.integer(POINTS, DEFAULT_POINTS, 1, PointCircle.MAX_POINTS);
  }

  /** A positive weight gets at least one point, so the member is in every preference list. */
  private static double countPoints(Member member, int pointsPerWeight) {
    return member.weight() == 0
        ? 0
        : (double) Math.max(1, Math.round(pointsPerWeight * member.weight()));
  }
}
