package dev.hashring.core.circle;

import static dev.hashring.testing.Awaits.waitUntil;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.hashring.api.Member;
import dev.hashring.core.Rings;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Checks each optimized path against the definition: all members sorted by score. */
class SlotCircleTest {
  private static final int THREAD_COUNT = 4;

  @Property(seed = "1", tries = 120)
  void ownersAreUnchangedByLazyTableBuild(@ForAll long seed) {
    Random random = new Random(seed);
    List<Member> members =
        createMembers(random, random.nextBoolean() ? 5 : SlotCircle.MAX_LAZY_BUILD_MEMBERS);
    int slotCount =
        random.nextInt(10) == 0 ? SlotsProvider.DEFAULT_SLOT_COUNT : 16 + random.nextInt(4000);
    SlotCircle circle = SlotCircle.of(members, slotCount);
    long[] positions = random.longs(200).toArray();
    int[] expectedOwners =
        IntStream.range(0, positions.length)
            .map(i -> computePreferenceList(members, slotCount, circle.arcAt(positions[i])).get(0))
            .toArray();
    assertFalse(circle.hasTable());
    Rings.runConcurrently(
        THREAD_COUNT,
        () -> {
          for (boolean hadTable = false; !hadTable; ) {
            hadTable = circle.hasTable();
            for (int i = 0; i < positions.length; i++) {
              assertEquals(expectedOwners[i], circle.owner(positions[i]), members::toString);
            }
          }
        });
  }

  @Property(seed = "9", tries = 30)
  void lookupsWithoutTableMatchScoresAtMaxSlotCount(@ForAll long seed) {
    Random random = new Random(seed);
    List<Member> members = createMembers(random, SlotCircle.MAX_LAZY_BUILD_MEMBERS);
    int slotCount = SlotsProvider.MAX_SLOT_COUNT - random.nextInt(2);
    SlotCircle circle = SlotCircle.of(members, slotCount);
    for (long position : random.longs(50).toArray()) {
      List<Integer> expected = computePreferenceList(members, slotCount, circle.arcAt(position));
      assertEquals(expected.get(0), circle.owner(position), members::toString);
      List<Integer> actual = new ArrayList<>();
      circle.takeStandIns(position, expected.size(), i -> !actual.contains(i), actual::add);
      assertEquals(expected, actual, members::toString);
    }
  }

  @Property(seed = "2", tries = 100)
  void scanMatchesTableForEverySlot(@ForAll long seed) {
    Random random = new Random(seed);
    int slotCount = 16 << random.nextInt(10);
    List<Member> members =
        createMembers(random, random.nextBoolean() ? 3 : Rendezvous.MAX_SCAN_MEMBERS);
    Rendezvous rendezvous = Rendezvous.of(members, slotCount);
    SlotTable table = SlotTable.of(rendezvous, slotCount);
    for (int slot = 0; slot < slotCount; slot++) {
      assertEquals(table.getSlotOwner(slot), rendezvous.scanForOwner(slot), members::toString);
    }
  }

  /** At this size, dozens of slots have two scores that round to nearly the same fixed point. */
  @ParameterizedTest
  @ValueSource(ints = {3, 255, 256})
  void weightedTableMatchesScanAtDefaultSlotCount(int memberCount) {
    Random random = new Random(memberCount);
    List<Member> members =
        Rings.createMembers(memberCount).stream()
            .map(member -> member.withWeight(Math.exp(random.nextGaussian())))
            .toList();
    int slotCount = SlotsProvider.DEFAULT_SLOT_COUNT;
    Rendezvous rendezvous = Rendezvous.of(members, slotCount);
    SlotTable table = SlotTable.of(rendezvous, slotCount);
    assertArrayEquals(
        IntStream.range(0, slotCount).map(rendezvous::scanForOwner).toArray(),
        IntStream.range(0, slotCount).map(table::getSlotOwner).toArray());
  }

  @Property(seed = "4", tries = 40)
  void incrementallyUpdatedTableEqualsRebuiltTable(@ForAll long seed) {
    Random random = new Random(seed);
    int slotCount = 5000 + random.nextInt(5000);
    List<Member> members = new ArrayList<>(createMembers(random, Rendezvous.MAX_SCAN_MEMBERS));
    SlotCircle circle = SlotCircle.of(List.copyOf(members), slotCount);
    for (int change = 0; change < 12; change++) {
      if (members.size() > 1 && random.nextBoolean()) {
        members.remove(1 + random.nextInt(members.size() - 1));
      } else {
        members.add(1 + random.nextInt(members.size()), Member.named("new-" + change));
      }
      circle = circle.withMembers(List.copyOf(members));
      if (random.nextInt(3) == 0) {
        while (!circle.hasTable()) {
          circle.ownerOf(0);
        }
        SlotTable rebuilt = SlotTable.of(Rendezvous.of(members, slotCount), slotCount);
        assertArrayEquals(
            IntStream.range(0, slotCount).map(rebuilt::getSlotOwner).toArray(),
            IntStream.range(0, slotCount).map(circle::ownerOf).toArray());
      }
    }
  }

  @Property(seed = "3", tries = 100)
  void fallbacksAreOrderedByScore(@ForAll long seed) {
    Random random = new Random(seed);
    List<Member> members = createMembers(random, List.of(20, 600, 4000).get(random.nextInt(3)));
    int slotCount = 16 * members.size() + random.nextInt(100);
    SlotCircle circle = SlotCircle.of(members, slotCount);
    for (long position : random.longs(10).toArray()) {
      int modulus = 1 + random.nextInt(40);
      List<Integer> expected = computePreferenceList(members, slotCount, circle.arcAt(position));
      assertEquals(
          expected.stream()
              .filter(member -> member % modulus == modulus / 2)
              .findFirst()
              .orElse(-1),
          circle.standIn(position, member -> member % modulus == modulus / 2));
      BitSet isSelected = new BitSet();
      List<Integer> selected = new ArrayList<>();
      circle.takeStandIns(
          position,
          members.size(),
          member -> !isSelected.get(member),
          member -> {
            isSelected.set(member);
            selected.add(member);
          });
      assertEquals(expected, selected);
    }
  }

  @Test
  void buildsTableEagerlyAboveMemberLimit() {
    int slotCount = SlotsProvider.DEFAULT_SLOT_COUNT;
    SlotCircle small =
        SlotCircle.of(Rings.createMembers(SlotCircle.MAX_LAZY_BUILD_MEMBERS), slotCount);
    SlotCircle large = small.withMembers(Rings.createMembers(Rendezvous.MAX_SCAN_MEMBERS + 1));
    assertFalse(small.hasTable());
    assertTrue(large.hasTable());
    assertFalse(large.withMembers(Rings.createMembers(Rendezvous.MAX_SCAN_MEMBERS)).hasTable());
    assertTrue(
        SlotCircle.of(Rings.createMembers(SlotCircle.MAX_LAZY_BUILD_MEMBERS + 1), slotCount)
            .hasTable());
  }

  @Test
  void buildsOversizedTableOnlyAtHighCallRate() {
    List<Member> members = Rings.createMembers(SlotCircle.MAX_LAZY_BUILD_MEMBERS);
    int slotCount = 2 * SlotsProvider.DEFAULT_SLOT_COUNT;
    SlotCircle circle = SlotCircle.of(members, slotCount);
    int[] scannedOwners = IntStream.range(0, 100).map(circle::ownerOf).toArray();
    assertFalse(circle.hasTable());
    waitUntil(
        () -> {
          IntStream.range(0, slotCount / members.size()).forEach(circle::ownerOf);
          return circle.hasTable();
        });
    assertArrayEquals(scannedOwners, IntStream.range(0, 100).map(circle::ownerOf).toArray());
  }

  /** Returns members of equal, similar or extremely different weights, a few of which are down. */
  private static List<Member> createMembers(Random random, int maxCount) {
    DoubleSupplier weights =
        List.<DoubleSupplier>of(
                () -> 1,
                () -> 1 + random.nextInt(3),
                () -> Math.exp(2 * random.nextGaussian()),
                () -> Math.pow(10, 99 * (random.nextInt(3) - 1)))
            .get(random.nextInt(4));
    return IntStream.rangeClosed(0, random.nextInt(maxCount))
        .mapToObj(
            i ->
                Member.named(random.nextInt(1000) + "-" + i)
                    .withWeight(weights.getAsDouble())
                    .withDown(i > 0 && random.nextInt(8) == 0))
        .toList();
  }

  private static List<Integer> computePreferenceList(
      List<Member> members, int slotCount, int slot) {
    long[] scores =
        members.stream()
            .map(member -> new SlotPermutation(member, SlotPermutation.computeLength(slotCount)))
            .mapToLong(permutation -> permutation.computeScore(permutation.computeIndex(slot)))
            .toArray();
    return IntStream.range(0, members.size())
        .filter(i -> members.get(i).takesKeys())
        .boxed()
        .sorted(
            Comparator.<Integer>comparingLong(i -> scores[i])
                .thenComparing(members::get, Member.BY_NAME))
        .toList();
  }
}
