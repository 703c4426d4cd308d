package dev.hashring.compat;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.analysis.Balance;
import dev.hashring.core.analysis.Plan;
import dev.hashring.core.config.RingConfig;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Tests the options {@code ranges} and {@code ids}, which are objects. */
class ObjectOptionsTest {
  @Test
  void serializesObjectWithSortedKeys() {
    ConsistentHash<String> ring =
        ConsistentHash.<String>builder()
            .circle("haproxy")
            .option("ids", Map.of("a", 7, "A", 3))
            .add("a", "")
            .add("A", "")
            .build();
    String json = RingConfig.toJson(ring);
    assertEquals(
        """
        {"hash":"sdbm","circle":"haproxy","options":{"ids":{"A":"3","a":"7"}},\
        "nodes":[{"name":"a","weight":1.0},{"name":"A","weight":1.0}]}""",
        json);
    assertEquals(ring.fingerprint(), RingConfig.parse(json).ring().fingerprint());
  }

  /** The expected value was computed in Python from the definition in {@code docs/placement.md}. */
  @Test
  void fingerprintIgnoresNotationAndOrderOfRanges() {
    String expected = "be86c4c7d365449f";
    assertEquals(
        expected, parseCluster("'a': '0,2-99', 'b': '1,100-16383'", "'a', 'b'").fingerprint());
    assertEquals(
        expected,
        parseCluster("'b': '100-16383 1', 'c': '', 'a': '50-99, 2-49, 0-0'", "'b', 'a'")
            .fingerprint());
    assertNotEquals(
        expected, parseCluster("'a': '0-99', 'b': '100-16383'", "'a', 'b'").fingerprint());
  }

  @Test
  void balanceAndPlanCountSlotsExactly() {
    ConsistentHash<Member> before =
        parseCluster("'a': '0-4095', 'b': '4096-16383'", "'a', 'b', 'c'");
    ConsistentHash<Member> after =
        parseCluster("'a': '0-4095', 'b': '4097-16383', 'c': 4096", "'a', 'b', 'c'");
    assertEquals(
        List.of(0.25, 0.75, 0.0),
        Balance.of(before).members().stream().map(Balance.Share::share).toList());
    Plan plan = Plan.between(before, after);
    assertTrue(plan.exact());
    assertEquals(List.of(new Plan.Move("b", "c", 1 / 16_384.0)), plan.moves());
  }

  /** The Redis Cluster specification gives 0x31C3 as the checksum of {@code 123456789}. */
  @Test
  void acceptsFullyFragmentedRanges() {
    String evenSlots = IntStream.range(0, 8192).mapToObj(i -> "" + 2 * i).collect(joining(","));
    String oddSlots =
        IntStream.range(0, 8192).mapToObj(i -> "" + (2 * i + 1)).collect(joining(","));
    ConsistentHash<Member> ring =
        parseCluster("'even': '" + evenSlots + "', 'odd': '" + oddSlots + "'", "'even', 'odd'");
    assertEquals(
        "odd", RingConfig.parse(RingConfig.toJson(ring)).ring().locate("123456789").name());
  }

  @Test
  void normalizesObjectKeysAsNodeNames() {
    String decomposed = "zoe" + (char) 0x308;
    assertEquals(
        "zoë",
        parseCluster("'" + decomposed + "': '0-16383'", "'" + decomposed + "'").locate("k").name());
  }

  @Test
  void removingServerWithExplicitIdMovesOnlyItsKeys() {
    ConsistentHash<Member> ring =
        parseRing(
            "{'circle': 'haproxy', 'options': {'ids': {'a': 1, 'b': 2, 'c': 3}}, 'nodes': ['a', 'b', 'c']}");
    assertEquals(0, Plan.between(ring, ring.without("a")).needless());
  }

  private static ConsistentHash<Member> parseCluster(String ranges, String nodes) {
    return parseRing(
        "{'circle': 'redis-cluster', 'options': {'ranges': {"
            + ranges
            + "}}, 'nodes': ["
            + nodes
            + "]}");
  }

  private static ConsistentHash<Member> parseRing(String singleQuoted) {
    return RingConfig.parse(singleQuoted.replace('\'', '"')).ring();
  }
}
