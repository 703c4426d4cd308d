package dev.hashring.compat;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.common.hash.Hashing;
import dev.hashring.api.DigestHash;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.SettingException;
import dev.hashring.core.Assignment;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import dev.hashring.core.analysis.Balance;
import dev.hashring.core.analysis.Plan;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.config.RingFileException;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CompatibleCirclesTest {
  @Test
  void jumpMatchesGuavaForRandomBucketCounts() {
    Random random = new Random(1);
    for (int i = 0; i < 1_000_000; i++) {
      long position = random.nextLong();
      int bucketCount = 1 + random.nextInt(i % 2 == 0 ? 100 : 65_535);
      assertEquals(
          Hashing.consistentHash(position, bucketCount),
          new JumpCircle(bucketCount).owner(position));
    }
  }

  @Test
  void moduloMatchesDivisionOnBothSidesOfTableLimit() {
    Random random = new Random(3);
    for (int totalWeight : new int[] {1, 2, 3, 1000, 4096, 65_521, 65_535, 65_536, 65_537}) {
      // The last remainder shares a member, since an index has 16 bits.
      int[] memberIndexes = IntStream.range(0, totalWeight).map(i -> i % 65_535).toArray();
      ModulaCircle circle =
          new ModulaCircle(
              memberIndexes, LongStream.generate(() -> 1).limit(totalWeight).toArray());
      LongStream.concat(
              random.longs(10_000, 0, 1L << 32), LongStream.range((1L << 32) - 70_000, 1L << 32))
          .forEach(
              position ->
                  assertEquals(
                      memberIndexes[(int) (position % totalWeight)], circle.owner(position)));
    }
  }

  @Test
  void memcachedArrayHashesBytesAsDecodedString() {
    HashFunction hash = new StringHashCode();
    for (String key : List.of("", "user:42", "zoë", "利用者😀", "\uFFFD")) {
      byte[] padded = ("é" + key + "é").getBytes(UTF_8);
      assertEquals(key.hashCode(), (int) hash.hash(padded, 2, padded.length - 4), key);
    }
    assertEquals("aÿé".hashCode(), hash.hash("aÿé".getBytes(ISO_8859_1), 0, 3));
  }

  @ParameterizedTest
  @ValueSource(strings = {"go-redis", "haproxy", "memcached-array", "ring-hash"})
  void secondReplicaOwnsKeyWhileOwnerIsDown(String circle) {
    RingBuilder<String> builder = ConsistentHash.<String>builder().circle(circle);
    IntStream.range(0, 7).forEach(i -> builder.add("s" + i, "s" + i));
    ConsistentHash<String> ring = builder.build();
    for (String name : ring.values()) {
      ConsistentHash<String> degraded = ring.withDown(name, true);
      for (String key : createKeys(300)) {
        assertEquals(
            ring.replicas(key, 7).stream().filter(replica -> !replica.equals(name)).toList(),
            degraded.replicas(key, 7));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"redis-cluster", "go-redis"})
  void redisHashTagAppliesWithoutConfiguration(String circle) {
    RingBuilder<String> builder =
        ConsistentHash.<String>builder().circle(circle).add("a", "a").add("b", "b");
    ConsistentHash<String> ring = builder.build();
    createKeys(50).forEach(key -> assertEquals(ring.locate(key), ring.locate("x{" + key + "}y")));
    assertEquals(ring.fingerprint(), builder.hashTag("{}").build().fingerprint());
  }

  @Test
  void ringHashCapsRingSizeAsChannelDoes() {
    RingBuilder<String> builder =
        ConsistentHash.<String>builder()
            .circle("ring-hash")
            .option("minRingSize", 10_000)
            .option("maxRingSize", 20_000)
            .add("a", "")
            .add("b", "");
    // There is one arc for each point, and one after the last.
    assertEquals(4096 + 1, builder.build().circle().arcs().orElseThrow().count());
    builder.option("ringSizeCap", 20_000);
    assertEquals(10_000 + 1, builder.build().circle().arcs().orElseThrow().count());
  }

  @Test
  void jedisTagRuleMatchesJedisPattern() {
    Pattern pattern = Pattern.compile("\\{(.+?)\\}");
    int[] alphabet = {
      '{', '{', '}', '}', 'a', 'é', '\n', '\r', 0x85, 0x2028, 0x2029, 0x1F600, 0xA8, 0x105
    };
    ConsistentHash<String> ring =
        ConsistentHash.<String>builder().circle("jedis").hashTag("{}").build();
    Random random = new Random(2);
    for (int i = 0; i < 50_000; i++) {
      int[] codePoints =
          random
              .ints(random.nextInt(9), 0, alphabet.length)
              .map(index -> alphabet[index])
              .toArray();
      String key = new String(codePoints, 0, codePoints.length);
      Matcher tag = pattern.matcher(key);
      assertEquals(
          KeyHash.MURMUR2_64.hash(tag.find() ? tag.group(1) : key),
          ring.placement().hash().hash(key),
          key);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      jump         | "weight": 2       |                   | requires weight 1
      jump         | "down": true      |                   | no node can be down
      jump         |                   | "hashTag": "{}",  | has no hash tags
      jump         |                   | "hash": "xxh3",   | known: murmur3_128
      jedis        | "down": true      |                   | no node can be down
      jedis        | "weight": 200000  |                   | the limit is 16777216
      nginx        | "weight": 1.5     |                   | integer weights
      spymemcached | "weight": 2       |                   | "weighted": true
      libmemcached |                   | "hash": "crc",    | known: md5
      libmemcached | "weight": 0       |                   | has no weight 0
      nginx        | "weight": 0       |                   | has no weight 0
      twemproxy    | "weight": 0       |                   | has no weight 0
      jump         | "weight": 0       |                   | requires weight 1
      twemproxy    |                   | "options": {"distribution": "random"}, | ketama or modula
      twemproxy    |                   | "hash": "murmur3", | hash "murmur3" (known:
      go-redis     | "weight": 2       |                   | requires weight 1
      go-redis     |                   | "hashTag": "[]",  | always uses the hash tag "{}", not "[]"
      haproxy      | "weight": 257     |                   | integer weights from 0 to 256
      haproxy      | "weight": 0.5     |                   | integer weights from 0 to 256
      haproxy      |                   | "hashTag": "{}",  | has no hash tags
      haproxy      |                   | "options": {"ids": 1}, | "ids" must be an object
      haproxy      |                   | "options": {"ids": {"a": 1, "B": 2}}, | has none for "b"
      haproxy      |                   | "options": {"ids": {"a": 1, "b": 0}}, | "ids.b" must be an integer from 1
      haproxy      |                   | "options": {"ids": {"a": 1, "b": 1}}, | "a" and "b" the same points
      haproxy      |                   | "options": {"ids": {"a": 1, "b": 1048577}}, | the same points
      memcached-array | "weight": 0    |                   | has no weight 0
      ring-hash    | "weight": 1.5     |                   | integer weights
      ring-hash    |                   | "options": {"minRingSize": 5000}, | must not exceed "maxRingSize", which is 4096
      redis-cluster | "down": true     |                   | no node can be down
      redis-cluster | "weight": 2      |                   | requires weight 1
      redis-cluster |                  | "options": {"ranges": {}}, | slot 0 has no node
      redis-cluster |                  | "options": {"ranges": {"a": "0-9", "b": "11-16383"}}, | slot 10 has no node
      redis-cluster |                  | "options": {"ranges": {"a": "5-9", "b": "0-16383"}}, | slot 5 twice
      redis-cluster |                  | "options": {"ranges": {"a": "0-16384"}}, | but "a" has "0-16384"
      redis-cluster |                  | "options": {"ranges": {"a": "9-0"}}, | but "a" has "9-0"
      redis-cluster |                  | "options": {"ranges": {"a": "0-16383 [5->-e7]"}}, | but "a" has "[5->-e7]"
      redis-cluster |                  | "options": {"ranges": {"a": 0, "c": "1-16383"}}, | to "c", which is not a node
      redis        |                   |                   | circle "redis" (known:
      twemproxi    |                   |                   | did you mean "twemproxy"
      nginx        |                   | "hashOptions": {"seed": 1}, | "seed"; there are none
      twemproxy    |                   | "hash": "fnv1a64", | did you mean "fnv1a_64"
      """)
  void rejectsUnsupportedSettings(
      String circle, String nodeField, String ringField, String expectedMessage) {
    String json =
        "{\"circle\": \"%s\", %s \"nodes\": [{\"name\": \"a\"}, {\"name\": \"b\", %s}]}"
            .formatted(
                circle, requireNonNullElse(ringField, ""), requireNonNullElse(nodeField, ""));
    String message =
        assertThrows(RingFileException.class, () -> RingConfig.parse(json).ring()).getMessage();
    assertTrue(message.contains(expectedMessage), message);
  }

  /** Recorded from nutcracker 0.5.0 for 40 keys, as the last digit of each server. */
  @ParameterizedTest
  @CsvSource({
    "fnv1_64, 1053611461506678893328493278586157138915",
    "fnv1_32, 2153133641920721419674990245744332188873",
    "fnv1a_32, 1179963025499910807626437113388494619201",
    "crc32a, 6681456854093218355984268849498286454863",
    "one_at_a_time, 9756744176322124615156772934041571647417",
    "murmur, 7593957379155444242136103887121985990126"
  })
  void twemproxyHashesMatchRecordedOwners(String hash, String expectedOwners) {
    RingBuilder<String> builder = ConsistentHash.<String>builder().circle("twemproxy").hash(hash);
    IntStream.range(0, 10).forEach(i -> builder.add("127.0.0.1:2120" + i, Integer.toString(i)));
    assertEquals(
        expectedOwners,
        String.join(
            "",
            builder
                .build()
                .locateAll(IntStream.range(0, 40).mapToObj(i -> i + "é利" + i * i).toList())));
  }

  /**
   * Recorded from nutcracker 0.5.0 for keys of up to 43 bytes, as each server's index in the pool.
   */
  @ParameterizedTest
  @CsvSource({
    "crc16, ketama, 129188574910888807611685178051227487930985547155811582784725",
    "crc16, modula, 028955211584065581999572534772172278221820797185058044929354",
    "crc32, ketama, 111111111111111111111111111111111111111111111111111111111111",
    "crc32, modula, 073048741167921871516746422824852586821131572287783640486835",
    "hsieh, ketama, 143210341888472712891927257783288107411885122578584424211125",
    "hsieh, modula, 042848070938606704258425178869828856718471679263737585452125",
    "jenkins, ketama, 173284187875272410251720182995177058142545217914545445488588",
    "jenkins, modula, 062741218107816537652675428821900854428545521141127531309952",
    "fnv1a_64, ketama, 185559227429625148777715342559076077281241128118577754811825",
    "fnv1a_64, modula, 080215261251589524982772675807257213255542025871299052711572",
    "md5, ketama, 170651652224542261837984572158750192588144787185425718115188",
    "md5, modula, 022225812022374773058518555329953166871240538818018058469230"
  })
  void twemproxyDistributionsMatchRecordedOwners(
      String hash, String distribution, String expectedOwners) {
    RingBuilder<String> builder =
        ConsistentHash.<String>builder()
            .circle("twemproxy")
            .hash(hash)
            .option("distribution", distribution);
    for (int i = 0; i < 10; i++) {
      builder.add(Member.named("s" + i * 7 % 10 * 3).withWeight(1 + i % 3), Integer.toString(i));
    }
    List<String> keys =
        IntStream.range(0, 60)
            .mapToObj(
                i -> i == 0 ? "" : i + "é".repeat(i % 4) + "x".repeat(i / 2) + "利".repeat(i % 3))
            .toList();
    assertEquals(expectedOwners, String.join("", builder.build().locateAll(keys)));
  }

  @Test
  void modulaEjectsDownServerAndFallsBackInServerOrder() {
    RingBuilder<String> builder =
        ConsistentHash.<String>builder().circle("twemproxy").option("distribution", "modula");
    List.of("c", "aa", "a", "b").forEach(name -> builder.add(name, name));
    ConsistentHash<String> ring = builder.build();
    for (String key : createKeys(100)) {
      assertTrue("a b c aa a b c".contains(String.join(" ", ring.replicas(key, 4))), key);
    }
    assertEquals(
        ring.without("b").locateAll(createKeys(100)),
        ring.withDown("b", true).locateAll(createKeys(100)));
  }

  @Test
  void balanceIsSampledForTwemproxyCrc32() {
    RingBuilder<String> builder =
        ConsistentHash.<String>builder().circle("twemproxy").hash("crc32");
    ConsistentHash<String> ring = builder.add("a", "").add("b", "").add("c", "").build();
    assertEquals(3, Balance.of(ring).peakToFair(), 0.01);
  }

  /** Recorded from nutcracker 0.5.0. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "fnv1a_64",
        "md5",
        "fnv1_64",
        "fnv1_32",
        "fnv1a_32",
        "crc32a",
        "one_at_a_time",
        "murmur"
      })
  void twemproxyRoutesEmptyKeyToSameServerForEveryHash(String hash) {
    RingBuilder<String> builder = ConsistentHash.<String>builder().circle("twemproxy").hash(hash);
    IntStream.range(0, 10).forEach(i -> builder.add("s" + i, "s" + i));
    assertEquals("s8", builder.build().locate(""));
  }

  /** Recorded from Jedis 3.10.0 and spymemcached 2.12.3 for weights 1, 0, 2 and 1. */
  @ParameterizedTest
  @CsvSource({
    "jedis, unnamed, 222202222232222020202223000030223233223232222203320322222322",
    "spymemcached, weighted, 003202222323030223302232223022202032320332022232233333222220"
  })
  void zeroWeightMatchesRecordedOwners(String circle, String option, String expectedOwners) {
    RingBuilder<String> builder =
        ConsistentHash.<String>builder().circle(circle).option(option, true);
    int[] weights = {1, 0, 2, 1};
    for (int i = 0; i < weights.length; i++) {
      builder.add(
          Member.named("127.0.0." + (i + 1) + ":11211").withWeight(weights[i]),
          Integer.toString(i));
    }
    assertEquals(expectedOwners, String.join("", builder.build().locateAll(createKeys(60))));
  }

  /** The fingerprints come from a Python port of {@code docs/placement.md}. */
  @ParameterizedTest
  @CsvSource({
    "twemproxy, 14d76193be93e46c, 14d76193be93e46c",
    "libmemcached, ec4256ef093d719c, e8f3d1e1c50c99f5",
    "spymemcached, 2ad3ba829e23d33f, c2664d96adf3d6a5",
    "nginx, e2235817624a4e68, 3a9ba8bb9137061d",
    "jedis, 3128fcb92eec516f, e619f6a31ad2b832",
    "jump, 55945e6aa3c682c9, 0604f6e977bb3e7c"
  })
  void fingerprintIncludesMemberOrderUnlessCircleIgnoresIt(
      String circle, String expectedForward, String expectedReversed) {
    RingBuilder<String> forward =
        ConsistentHash.<String>builder().circle(circle).add("a", "").add("b", "");
    RingBuilder<String> reversed =
        ConsistentHash.<String>builder().circle(circle).add("b", "").add("a", "");
    assertEquals(
        List.of(expectedForward, expectedReversed),
        List.of(forward.build().fingerprint(), reversed.build().fingerprint()));
  }

  @Test
  void rejectsHashInstanceInsteadOfSubstitutingByName() {
    assertThrows(
        SettingException.class,
        () ->
            ConsistentHash.builder()
                .circle("libmemcached")
                .hash(new DigestHash("md5", "MD5") {})
                .build());
  }

  @Test
  void planReportsNeedlessMovesCausedByRounding() {
    RingBuilder<String> builder = ConsistentHash.<String>builder().circle("libmemcached");
    IntStream.range(0, 24).forEach(i -> builder.add("10.0.0." + i, ""));
    ConsistentHash<String> ring = builder.build();
    // 25 servers get 156 points each, and 24 get 160.
    assertEquals(0.025, Plan.between(ring, ring.with("10.0.0.24", "")).needless(), 0.015);
    assertEquals(0, Plan.between(ring, ring.without("10.0.0.3")).needless());
  }

  @Test
  void serverWithoutPointsIsExcludedFromReplicasButNotFromAssignment() {
    ConsistentHash<String> ring =
        ConsistentHash.<String>builder()
            .circle("libmemcached")
            .add(Member.named("heavy").withWeight(1000).withZone("a"), "heavy")
            .add(Member.named("heavy-2").withWeight(1000).withZone("a"), "heavy-2")
            .add(Member.named("light").withZone("b"), "light")
            .build();
    assertEquals(Set.of("heavy", "heavy-2"), Set.copyOf(ring.replicas("k", 3)));
    assertEquals(2, Assignment.of(ring, createKeys(4002)).keysOf("light").size());
  }

  @Test
  void analysisIsSampledForCircleWithoutArcs() {
    ConsistentHash<String> ring =
        ConsistentHash.<String>builder()
            .circle("jump")
            .add("a", "")
            .add("b", "")
            .add("c", "")
            .build();
    Plan plan = Plan.between(ring, ring.with("d", ""));
    assertFalse(plan.exact() || Balance.of(ring).exact());
    assertEquals(0.25, plan.moved(), 0.005);
    assertEquals(1, Balance.of(ring).peakToFair(), 0.01);
  }

  private static List<String> createKeys(int count) {
    return IntStream.range(0, count).mapToObj(i -> "key" + i).toList();
  }
}
