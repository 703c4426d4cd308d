package dev.hashring.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.core.analysis.Balance;
import dev.hashring.core.analysis.Plan;
import dev.hashring.core.plugin.Plugins;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@PropertyDefaults(tries = 60)
class PlacementPropertiesTest {
  @Property(seed = "1")
  void placementIgnoresOrderAndAddresses(
      @ForAll(supplier = RingSpec.Generator.class) RingSpec spec, @ForAll long seed) {
    List<Member> shuffled = new ArrayList<>(spec.members());
    Collections.shuffle(shuffled, new Random(seed));
    shuffled.replaceAll(member -> member.withAddress("redis://elsewhere.invalid"));
    Rings.assertSameArcs(spec.buildRing(), Rings.of(spec.circle(), shuffled));
  }

  @Property(seed = "2")
  void singleChangeMatchesRebuildAndMovesOnlyThatMembersKeys(
      @ForAll(supplier = RingSpec.Generator.class) RingSpec spec, @ForAll long seed) {
    Random random = new Random(seed);
    ConsistentHash<String> ring =
        buildSmallRing(spec.circle(), spec.members()).with("permanent", "permanent");
    for (int step = 0; step < 5; step++) {
      Member target = ring.members().get(random.nextInt(ring.members().size()));
      int changeType = target.name().equals("permanent") ? 0 : random.nextInt(4);
      String name = changeType == 0 ? "new-" + step : target.name();
      ConsistentHash<String> next =
          switch (changeType) {
            case 0 ->
                ring.with(
                    Member.named(name)
                        .withWeight(1 + random.nextInt(2))
                        .withDown(random.nextInt(5) == 0),
                    name);
            case 1 -> ring.without(name);
            case 2 -> ring.withWeight(name, random.nextInt(9) / 2.0);
            default -> ring.withDown(name, !target.down());
          };
      Rings.assertSameArcs(buildSmallRing(spec.circle(), next.members()), next);
      for (String key : Rings.createKeys(2000)) {
        String from = ring.locate(key);
        String to = next.locate(key);
        assertTrue(
            from.equals(to) || from.equals(name) || to.equals(name),
            () -> "a change of " + name + " moved " + key + " from " + from + " to " + to);
      }
      ring = next;
    }
  }

  @Property(seed = "5")
  void bulkChangeMatchesRebuild(
      @ForAll(supplier = RingSpec.Generator.class) RingSpec spec, @ForAll long seed) {
    Random random = new Random(seed);
    ConsistentHash<String> ring = buildSmallRing(spec.circle(), spec.members());
    for (int step = 0; step < 3; step++) {
      List<Member> members = new ArrayList<>(ring.members());
      for (int edit = random.nextInt(4); edit >= 0; edit--) {
        Member target = members.remove(random.nextInt(members.size()));
        members.add(
            random.nextInt(members.size() + 1),
            switch (random.nextInt(4)) {
              case 0 -> Member.named(target + "'");
              case 1 -> target.withDown(!target.down());
              case 2 -> target.withWeight(List.of(0.0, 1e-9, 2.0).get(random.nextInt(3)));
              default -> target.withAddress("elsewhere:");
            });
      }
      members.add(Member.named("new-" + step));
      ring = ring.withMembers(members, Member::name);
      ConsistentHash<String> rebuilt = buildSmallRing(spec.circle(), members);
      Rings.assertSameArcs(rebuilt, ring);
      assertEquals(rebuilt.replicas("k", 300), ring.replicas("k", 300));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"slots", "ring"})
  void incrementalAddsAndRemovesMatchRebuild(String circle) {
    List<Member> members = Rings.createMembers(260);
    ConsistentHash<String> ring = Rings.of(circle, List.of());
    for (Member member : members) {
      ring = ring.with(member, member.name());
    }
    Rings.assertSameArcs(Rings.of(circle, members), ring);
    for (Member member : members.subList(0, 200)) {
      ring = ring.without(member.name());
    }
    Rings.assertSameArcs(Rings.of(circle, members.subList(200, 260)), ring);
  }

  @Property(seed = "3")
  void allLookupOverloadsReturnSameOwner(@ForAll long seed, @ForAll List<String> arbitraryKeys) {
    Random random = new Random(seed);
    ConsistentHash<String> ring =
        ConsistentHash.<String>builder()
            .circle(random.nextBoolean() ? "slots" : "ring")
            .hashTag("{}")
            .add("a", "a")
            .add("b", "b")
            .add("c", "c")
            .build();
    List<String> keys = new ArrayList<>(Rings.createKeys(random.nextInt(300)));
    keys.addAll(List.of("cart{u7}:a", "{u7}b", "x{}y{z}"));
    keys.addAll(arbitraryKeys);
    List<String> owners = keys.stream().map(ring::locate).toList();
    assertEquals(owners, keys.stream().map(key -> ring.locate(key.getBytes(UTF_8))).toList());
    assertEquals(owners, ring.locateAll(keys));
    assertEquals(
        owners,
        ring.locateAll(keys.stream().map(key -> key.getBytes(UTF_8)).toArray(byte[][]::new)));
    assertEquals(keys.stream().collect(Collectors.groupingBy(ring::locate)), ring.group(keys));
    long[] longKeys = random.longs(20).toArray();
    assertEquals(Arrays.stream(longKeys).mapToObj(ring::locate).toList(), ring.locateAll(longKeys));
  }

  @Property(seed = "4", tries = 2000)
  void hashTagsMatchRedisRule(
      @ForAll @Chars({'{', '}', 'a', 'é'}) @StringLength(max = 8) String key) {
    Matcher tag = Pattern.compile("[^{]*\\{([^}]+)}.*").matcher(key);
    HashFunction tagged = ConsistentHash.builder().hashTag("{}").build().placement().hash();
    long expected = Plugins.installed().hash("xxh3").hash(tag.matches() ? tag.group(1) : key);
    assertEquals(expected, tagged.hash(key));
    assertEquals(
        expected, tagged.hash(("{" + key + "}").getBytes(UTF_8), 1, key.getBytes(UTF_8).length));
  }

  @ParameterizedTest
  @CsvSource({"100, 1.05", "1000, 1.16"})
  void defaultPlacementIsBalanced(int memberCount, double maxPeakToFair) {
    assertTrue(
        Balance.of(Rings.of("slots", Rings.createMembers(memberCount))).peakToFair()
            <= maxPeakToFair);
  }

  @ParameterizedTest
  @CsvSource({"slots, 0.01", "ring, 0.1"})
  void redistributesKeysOfDownMemberByWeight(String circle, double tolerance) {
    ConsistentHash<String> ring =
        Rings.of(
            circle,
            List.of(
                Member.named("a").withWeight(2),
                Member.named("b"),
                Member.named("c").withWeight(3)));
    Plan plan = Plan.between(ring, ring.withDown("a", true));
    assertEquals(List.of("c", "b"), plan.moves().stream().map(Plan.Move::to).toList());
    assertEquals(0.75, plan.moves().get(0).share() / plan.moved(), tolerance);
    assertEquals(0, Plan.between(ring, ring.withDown("a", true).withDown("a", false)).moved());
  }

  /** Has far fewer arcs than the defaults give, since a property compares each arc at each step. */
  private static ConsistentHash<String> buildSmallRing(String circle, List<Member> members) {
    RingBuilder<String> builder = ConsistentHash.<String>builder().circle(circle);
    members.forEach(member -> builder.add(member, member.name()));
    return (circle.equals("slots") ? builder.option("slots", 16_384) : builder.option("points", 40))
        .build();
  }
}
