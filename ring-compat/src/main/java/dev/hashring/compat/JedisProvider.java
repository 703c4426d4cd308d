package dev.hashring.compat;

import com.google.auto.service.AutoService;
import dev.hashring.api.Circle;
import dev.hashring.api.CircleProvider;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Options;
import dev.hashring.api.PointCircle;
import dev.hashring.api.TagRule;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** The {@code ShardedJedis} of Jedis 3. */
@AutoService(CircleProvider.class)
public final class JedisProvider extends CompatibleProvider {
  private static final String UNNAMED = "unnamed";
  private static final int POINTS_PER_WEIGHT = 160;

  /** Called by the service loader. */
  public JedisProvider() {
    super("jedis", KeyHash.MURMUR2_64, Map.of("MD5", KeyHash.MD5));
  }

  @Override
  public Set<String> options() {
    return Set.of(UNNAMED);
  }

  @Override
  public TagRule tagRule(char open, char close) {
    return new JedisTagRule(open, close);
  }

  @Override
  public Map<String, ?> checkOptions(Options options) {
    return Map.of(UNNAMED, options.flag(UNNAMED, false));
  }

  @Override
  public boolean allowsDown() {
    return false;
  }

  @Override
  public void checkMembers(List<Member> members, Options options) {
    requireIntegerWeights(members);
    PointCircle.checkSize(POINTS_PER_WEIGHT * members.stream().mapToDouble(Member::weight).sum());
  }

  // Jedis orders positions as signed numbers. That only rotates the circle, so owners are equal.
  @Override
  public Circle create(List<Member> members, HashFunction hash, Options options) {
    boolean unnamed = options.flag(UNNAMED, false);
    IntFunction<long[]> points =
        i -> {
          String labelPrefix = unnamed ? "SHARD-" + i + "-NODE-" : members.get(i).name() + "*";
          return IntStream.range(0, POINTS_PER_WEIGHT * (int) members.get(i).weight())
              .mapToLong(pointIndex -> hash.hash(labelPrefix + pointIndex))
              .toArray();
        };
    return PointCircle.of(members, hash.bits(), points, Comparator.reverseOrder());
  }
}
