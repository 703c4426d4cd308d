package dev.hashring.tck;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Arcs;
import dev.hashring.api.Circle;
import dev.hashring.api.CircleProvider;
import dev.hashring.api.DigestHash;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Options;
import dev.hashring.api.SettingException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;

/**
 * Contract tests for a {@link Circle}, run with its default hash and options. A position's
 * <em>preference list</em> is the order in which {@link Circle#standIn} selects members: the owner,
 * then the fallback members.
 */
public abstract class CircleContract {
  private static final int MEMBER_COUNT = 8;

  /** Over all additions, detects needless moves of 0.002% of the keys with a probability of 99%. */
  private static final int MOVEMENT_POSITION_COUNT = 30_000;

  private static final HashFunction DEFAULT_HASH = new DigestHash("sha256", "SHA-256") {};
  private static final Options NO_OPTIONS = new Options("options", Map.of());
  private static final List<Member> MEMBERS =
      IntStream.range(0, MEMBER_COUNT)
          .mapToObj(i -> Member.named("10.0.0." + i + ":7000"))
          .toList();

  /** Constructor for subclasses. */
  protected CircleContract() {}

  /** Returns the provider under test. */
  protected abstract CircleProvider provider();

  /**
   * Returns whether placement is independent of member order, and adding or removing a member moves
   * only that member's keys. Return false to skip {@link #movesKeysOnlyToAddedMember} for an
   * algorithm that does not guarantee both, such as Maglev, jump or modulo hashing.
   */
  protected boolean isConsistent() {
    return true;
  }

  /** Circles with equal members have equal owners, and every member owns some positions. */
  @Test
  public void assignsOwnersDeterministically() {
    int[] owners = computeOwners(MEMBERS);
    assertArrayEquals(
        owners,
        computeOwners(MEMBERS),
        "not deterministic: do not use a random seed or identity hash codes");
    assertArrayEquals(
        IntStream.range(0, MEMBER_COUNT).toArray(),
        Arrays.stream(owners).distinct().sorted().toArray(),
        "owner() must return indexes into the list of members, and every member must own some positions");
  }

  /** Each position has one preference list, which starts with the owner and has every member. */
  @Test
  public void standInFollowsPreferenceList() {
    Circle circle = createCircle(MEMBERS);
    for (long position : createPositions()) {
      List<Integer> preferenceList = computePreferenceList(circle, position);
      assertEquals(
          MEMBER_COUNT,
          preferenceList.size(),
          "standIn() must reach every member, and return -1 once none is eligible");
      assertEquals(
          circle.owner(position), preferenceList.get(0), "standIn() must begin with the owner");
      assertEquals(
          preferenceList.stream().filter(member -> member % 2 == 1).findFirst().orElseThrow(),
          circle.standIn(position, member -> member % 2 == 1),
          "standIn() must follow the same preference list for every eligible predicate");
    }
  }

  /** {@code takeStandIns} follows the same list, and retests eligibility after each selection. */
  @Test
  public void takeStandInsFollowsPreferenceList() {
    Circle circle = createCircle(MEMBERS);
    for (long position : createPositions()) {
      List<Integer> preferenceList = computePreferenceList(circle, position);
      for (int limit : new int[] {1, MEMBER_COUNT / 2, MEMBER_COUNT + 1}) {
        List<Integer> selected = new ArrayList<>();
        int count =
            circle.takeStandIns(
                position, limit, member -> !selected.contains(member), selected::add);
        assertEquals(
            preferenceList.stream().limit(limit).toList(),
            selected,
            "takeStandIns() must follow the order of standIn(), and stop at the limit");
        assertEquals(
            selected.size(), count, "takeStandIns() must return the number of selected members");
      }
      List<Integer> onePerParity = new ArrayList<>();
      circle.takeStandIns(
          position,
          MEMBER_COUNT,
          member -> onePerParity.stream().allMatch(other -> other % 2 != member % 2),
          onePerParity::add);
      int first = preferenceList.get(0);
      assertEquals(
          List.of(first, circle.standIn(position, member -> member % 2 != first % 2)),
          onePerParity,
          "takeStandIns() must test eligible for each member after the previous selection");
    }
  }

  /** A down member is never selected. Skipped if {@code allowsDown()} returns false. */
  @Test
  public void skipsDownMembers() {
    Assumptions.assumeTrue(provider().allowsDown(), "allowsDown() is false");
    Member down = MEMBERS.get(2).withDown(true);
    assertDoesNotThrow(
        () -> provider().checkMembers(replaceThirdMember(down), NO_OPTIONS),
        "to reject members that are down, return false from allowsDown()");
    // Plugins that predate allowsDown() reject the member in create(), which Ring still supports.
    assertSkippedOrRejected(down, "that is down", "down");
  }

  /** A member of weight 0 is rejected, or else never selected. */
  @Test
  public void skipsZeroWeightMembers() {
    assertSkippedOrRejected(MEMBERS.get(2).withWeight(0), "of weight 0", "weight");
  }

  /** A member's share is proportional to its weight, or the weight is rejected. */
  @Test
  public void honoursWeights() {
    List<Member> members = replaceThirdMember(MEMBERS.get(2).withWeight(MEMBER_COUNT - 1));
    try {
      int[] owners = computeOwners(members);
      double share =
          Arrays.stream(owners).filter(owner -> owner == 2).count() / (double) owners.length;
      assertEquals(
          0.5,
          share,
          0.15,
          "make shares proportional to weights, or reject the weight with a SettingException");
    } catch (SettingException e) {
      assertTrue(
          e.setting().endsWith(".weight"),
          "the SettingException for a rejected weight must name the setting nodes[i].weight");
    }
  }

  /** Arcs, if present, ascend to the maximum position and are consistent with the owners. */
  @Test
  public void arcsMatchOwners() {
    Circle circle = createCircle(MEMBERS);
    circle.arcs().ifPresent(arcs -> assertArcsMatchOwners(circle, arcs));
  }

  private void assertArcsMatchOwners(Circle circle, Arcs arcs) {
    assertEquals(
        computeMaxPosition(),
        arcs.end(arcs.count() - 1),
        "the last arc must end at the hash's maximum value");
    for (long position : createPositions()) {
      int arc = arcs.arcAt(position);
      assertTrue(
          Long.compareUnsigned(position, arcs.end(arc)) <= 0
              && (arc == 0 || Long.compareUnsigned(arcs.end(arc - 1), position) < 0),
          "arcAt() must agree with end(), comparing as unsigned");
      assertEquals(circle.owner(position), arcs.ownerOf(arc), "ownerOf() must agree with owner()");
      assertEquals(
          computePreferenceList(circle, position),
          computePreferenceList(circle, arcs.end(arc)),
          "all positions of an arc must have the same preference list");
    }
  }

  /** {@code change} is equivalent to {@code create}, and does not modify the previous circle. */
  @Test
  public void changeMatchesCreate() {
    for (List<Member> before : List.of(MEMBERS.subList(0, MEMBER_COUNT - 1), MEMBERS)) {
      for (List<Member> after :
          List.of(MEMBERS.subList(1, MEMBER_COUNT), MEMBERS, createReversedMembers())) {
        Circle previous = createCircle(before);
        int[] changed =
            computeOwners(provider().change(previous, after, resolveHash(), NO_OPTIONS));
        assertArrayEquals(
            computeOwners(after), changed, "change() must give the same owners as create()");
        assertArrayEquals(
            computeOwners(before),
            computeOwners(previous),
            "change() must not modify the previous circle");
      }
    }
  }

  /**
   * Placement ignores member order, and adding a member moves keys only to that member. Removal is
   * the inverse change, so this covers it too. Skipped if {@link #isConsistent} returns false.
   */
  @Test
  public void movesKeysOnlyToAddedMember() {
    Assumptions.assumeTrue(isConsistent(), "isConsistent() is false");
    long[] positions = createPositions(MOVEMENT_POSITION_COUNT);
    List<String> owners = computeOwnerNames(MEMBERS, positions);
    assertTrue(
        owners.equals(computeOwnerNames(createReversedMembers(), positions)),
        "the order of members must not matter: place by name, and break ties by name");
    for (Member added : MEMBERS) {
      List<Member> others = MEMBERS.stream().filter(member -> !member.equals(added)).toList();
      List<String> oldOwners = computeOwnerNames(others, positions);
      long needlessCount =
          IntStream.range(0, positions.length)
              .filter(
                  i ->
                      !owners.get(i).equals(added.name())
                          && !owners.get(i).equals(oldOwners.get(i)))
              .count();
      assertEquals(
          0,
          needlessCount,
          "adding a member must move keys only to that member, but "
              + needlessCount
              + " of "
              + positions.length
              + " positions moved between other members; if the algorithm does so by design, as"
              + " Maglev does, override isConsistent() to return false");
    }
  }

  /** Member lists with equal canonical forms, and so equal fingerprints, have equal placement. */
  @Test
  public void equalCanonicalFormsHaveEqualPlacement() {
    Member third = MEMBERS.get(2);
    for (List<Member> other :
        List.of(
            createReversedMembers(),
            replaceThirdMember(third.withWeight(3)),
            replaceThirdMember(third.withDown(true)))) {
      if (provider()
          .canonical(other, NO_OPTIONS)
          .equals(provider().canonical(MEMBERS, NO_OPTIONS))) {
        assertEquals(
            computeOwnerNames(MEMBERS, createPositions()),
            computeOwnerNames(other, createPositions()),
            "canonical() must preserve every property that affects placement");
      }
    }
  }

  /** The options that {@code checkOptions} returns are equivalent to those that it was given. */
  @Test
  public void checkOptionsReturnsDefaults() {
    Options explicitDefaults = new Options("options", provider().checkOptions(NO_OPTIONS));
    assertArrayEquals(
        computeOwners(MEMBERS),
        computeOwners(provider().create(MEMBERS, resolveHash(), explicitDefaults)),
        "checkOptions() must return the defaults that create() uses");
  }

  /** A user-supplied hash is used or rejected, and never replaced with another. */
  @Test
  public void usesOrRejectsSuppliedHash() {
    String name = resolveHash().name();
    try {
      assertNotEquals(
          provider().hash(new DigestHash(name, "SHA-256") {}).hash("key"),
          provider().hash(new DigestHash(name, "SHA-1") {}).hash("key"),
          "a circle with its own hashes must override hash(HashFunction) to reject a supplied hash");
    } catch (SettingException e) {
      assertEquals(
          "hash",
          e.setting(),
          "the SettingException for a rejected hash must name the setting hash");
    }
  }

  /** Concurrent lookups on one circle return the same results as sequential ones. */
  @Test
  public void isThreadSafe() {
    Circle circle = createCircle(MEMBERS);
    long[] positions = createPositions();
    List<List<Integer>> expected =
        Arrays.stream(positions)
            .mapToObj(position -> computePreferenceList(circle, position))
            .toList();
    ContractSupport.assertThreadSafe(
        "a circle must be immutable",
        threadIndex -> {
          for (int i = threadIndex; i < 2 * positions.length; i++) {
            assertEquals(
                expected.get(i % positions.length),
                computePreferenceList(circle, positions[i % positions.length]));
          }
        });
  }

  /** The provider has a name, and is discoverable on the class path and the module path. */
  @Test
  public void isDiscoverable() {
    assertFalse(provider().name().isBlank(), "name() must not be blank");
    ContractSupport.assertDiscoverable(CircleProvider.class, provider());
  }

  private void assertSkippedOrRejected(Member third, String description, String field) {
    try {
      Circle circle = createCircle(replaceThirdMember(third));
      for (long position : createPositions()) {
        assertFalse(
            circle.owner(position) == 2 || computePreferenceList(circle, position).contains(2),
            "skip a member "
                + description
                + " (see Member.takesKeys), or reject it with a SettingException");
      }
    } catch (SettingException e) {
      assertTrue(
          e.setting().endsWith("." + field),
          "the SettingException for a member " + description + " must name nodes[i]." + field);
    }
  }

  private static List<Member> replaceThirdMember(Member third) {
    List<Member> members = new ArrayList<>(MEMBERS);
    members.set(2, third);
    return List.copyOf(members);
  }

  private static List<Member> createReversedMembers() {
    List<Member> members = new ArrayList<>(MEMBERS);
    Collections.reverse(members);
    return List.copyOf(members);
  }

  private List<String> computeOwnerNames(List<Member> members, long[] positions) {
    Circle circle = createCircle(members);
    return Arrays.stream(positions)
        .mapToObj(position -> members.get(circle.owner(position)).name())
        .toList();
  }

  private HashFunction resolveHash() {
    return provider().hash(null, name -> DEFAULT_HASH);
  }

  private long computeMaxPosition() {
    return -1L >>> (Long.SIZE - resolveHash().bits());
  }

  private Circle createCircle(List<Member> members) {
    provider().checkMembers(members, NO_OPTIONS);
    return provider().create(members, resolveHash(), NO_OPTIONS);
  }

  private long[] createPositions() {
    return createPositions(1000);
  }

  private long[] createPositions(int randomCount) {
    long maxPosition = computeMaxPosition();
    return LongStream.concat(
            LongStream.of(0, -1, Long.MIN_VALUE, Long.MAX_VALUE), new Random(1).longs(randomCount))
        .map(position -> position & maxPosition)
        .toArray();
  }

  private int[] computeOwners(List<Member> members) {
    return computeOwners(createCircle(members));
  }

  private int[] computeOwners(Circle circle) {
    return Arrays.stream(createPositions()).mapToInt(circle::owner).toArray();
  }

  private static List<Integer> computePreferenceList(Circle circle, long position) {
    List<Integer> preferenceList = new ArrayList<>();
    for (int next;
        preferenceList.size() <= MEMBER_COUNT
            && (next = circle.standIn(position, member -> !preferenceList.contains(member)))
                >= 0; ) {
      preferenceList.add(next);
    }
    return preferenceList;
  }
}
