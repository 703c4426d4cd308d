package dev.hashring.core;

import dev.hashring.api.Member;
import java.util.List;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ArbitrarySupplier;
import net.jqwik.api.Combinators;
import net.jqwik.api.RandomDistribution;

/** The circle and members of a ring, as a property's input. A failure shrinks it and prints it. */
public record RingSpec(String circle, List<Member> members) {
  /** Supplies 2 to 300 members on either circle, usually with unequal weights and with zones. */
  public static final class Generator implements ArbitrarySupplier<RingSpec> {
    @Override
    public Arbitrary<RingSpec> get() {
      Arbitrary<Double> unequalWeights =
          Arbitraries.integers().between(1, 12).map(quarters -> quarters / 4.0);
      Arbitrary<List<Member>> members =
          Combinators.combine(
                  Arbitraries.of(Arbitraries.just(1.0), unequalWeights, unequalWeights),
                  Arbitraries.integers().between(0, 5),
                  Arbitraries.of(9, 60, 300))
              .flatAs(Generator::generateMembers);
      return Combinators.combine(Arbitraries.of("slots", "ring"), members).as(RingSpec::new);
    }

    private static Arbitrary<List<Member>> generateMembers(
        Arbitrary<Double> weights, int zoneCount, int maxSize) {
      return Combinators.combine(
              Arbitraries.integers()
                  .between(0, 99_999)
                  .withDistribution(RandomDistribution.uniform()),
              weights,
              Arbitraries.integers().between(0, zoneCount))
          .as(
              (id, weight, zone) ->
                  new Member("m" + id, weight, zone == 0 ? null : "z" + zone, null, false))
          .list()
          .uniqueElements(Member::name)
          .ofMinSize(2)
          .ofMaxSize(maxSize)
          .withSizeDistribution(RandomDistribution.uniform());
    }
  }

  /** Builds the ring, with member names as values. */
  public ConsistentHash<String> buildRing() {
    return Rings.of(circle, members);
  }

  public RingSpec withoutZones() {
    return new RingSpec(circle, members.stream().map(member -> member.withZone(null)).toList());
  }

  @Override
  public String toString() {
    return members.stream()
        .map(
            member ->
                "%s (weight %s, zone %s%s)"
                    .formatted(
                        member, member.weight(), member.zone(), member.down() ? ", down" : ""))
        .collect(Collectors.joining(", ", circle + ": ", ""));
  }
}
