package dev.hashring.api;

import static java.util.Objects.requireNonNullElse;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PointCircleTest {
  @ParameterizedTest
  @CsvSource({
    "0, 0",
    "10, 0",
    "11, 1",
    "20, 1",
    "21, 0",
    "31, 2",
    "4000000000, 2",
    "4000000001, 0"
  })
  void assignsPositionToNextPointAndWrapsAround(long position, int expectedOwner) {
    assertEquals(expectedOwner, createCircle("10 30", "20", "4000000000").owner(position));
  }

  @Test
  void breaksTiesByName() {
    assertEquals(1, createCircle("20 30", "10 20").owner(20));
    assertEquals(0, createCircle("10 20", "20 30").owner(20));
  }

  @Test
  void ordersFallbacksByFollowingPoints() {
    PointCircle circle = createCircle("10", "20 25", "30");
    List<Integer> selected = new ArrayList<>();
    assertEquals(
        3, circle.takeStandIns(15, 9, member -> !selected.contains(member), selected::add));
    assertEquals(List.of(1, 2, 0), selected);
    assertEquals(2, circle.standIn(15, member -> member != 1));
    assertEquals(-1, circle.standIn(15, member -> false));
  }

  @Test
  void lastArcEndsAtMaxPosition() {
    assertEquals(List.of("10=0", "20=1", "4294967295=0"), listArcs(createCircle("10", "20")));
  }

  @Test
  void incrementalChangeEqualsRebuild() {
    List<Member> members =
        List.of(Member.named("5 20"), Member.named("30").withDown(true), Member.named("10 20"));
    PointCircle changed =
        createCircle("10 20", "30", "40").change(members, PointCircleTest::parsePoints);
    assertEquals(List.of("5=0", "10=2", "20=2", "20=0", "4294967295=0"), listArcs(changed));
    assertEquals(
        listArcs(PointCircle.of(members, 32, PointCircleTest::parsePoints)), listArcs(changed));
  }

  /** The masks give uniform points, then oversized buckets, then equal and nearly equal points. */
  @ParameterizedTest
  @CsvSource({"64, ffffffffffffffff", "32, ffffffff", "64, 80ffffffffffff", "64, ffff000100000001"})
  void largeCircleMatchesBinarySearch(int bits, String hexMask) {
    Random random = new Random(1);
    long mask = Long.parseUnsignedLong(hexMask, 16);
    long maxPosition = -1L >>> (Long.SIZE - bits);
    long[] points = random.longs(PackedOwnerIndex.MIN_POINTS).map(point -> point & mask).toArray();
    int memberCount = 1 << 12;
    int pointsPerMember = points.length / memberCount;
    PointCircle circle =
        PointCircle.of(
            IntStream.range(0, memberCount).mapToObj(i -> Member.named("node-" + i)).toList(),
            bits,
            i -> Arrays.copyOfRange(points, i * pointsPerMember, (i + 1) * pointsPerMember),
            Integer::compare);
    TreeMap<Long, Integer> ownersByPoint = new TreeMap<>(Long::compareUnsigned);
    for (int i = 0; i < points.length; i++) {
      ownersByPoint.putIfAbsent(points[i], i / pointsPerMember);
    }
    long first = ownersByPoint.firstKey();
    LongStream.concat(
            LongStream.of(0, first, ownersByPoint.lastKey()), Arrays.stream(points, 0, 10_000))
        .flatMap(point -> LongStream.of(point - 1, point, point + 1, random.nextLong()))
        .map(position -> position & maxPosition)
        .forEach(
            position ->
                assertEquals(
                    ownersByPoint.get(
                        requireNonNullElse(ownersByPoint.ceilingKey(position), first)),
                    circle.owner(position),
                    () -> Long.toHexString(position)));
  }

  @Test
  void rejectsInvalidPointCountOrHashWidth() {
    List<Member> members = List.of(Member.named("1"));
    assertThrows(SettingException.class, () -> PointCircle.of(members, 32, member -> new long[0]));
    assertThrows(
        SettingException.class, () -> PointCircle.of(members, 16, PointCircleTest::parsePoints));
    PointCircle.checkSize(PointCircle.MAX_POINTS);
    assertThrows(SettingException.class, () -> PointCircle.checkSize(PointCircle.MAX_POINTS + 1));
  }

  /** Each member's name lists its points. */
  private static PointCircle createCircle(String... names) {
    return PointCircle.of(
        Stream.of(names).map(Member::named).toList(), 32, PointCircleTest::parsePoints);
  }

  private static long[] parsePoints(Member member) {
    return Stream.of(member.name().split(" ")).mapToLong(Long::parseLong).toArray();
  }

  private static List<String> listArcs(Arcs arcs) {
    return IntStream.range(0, arcs.count())
        .mapToObj(arc -> arcs.end(arc) + "=" + arcs.ownerOf(arc))
        .toList();
  }
}
