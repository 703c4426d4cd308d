package dev.hashring.core.circle;

import com.google.auto.service.AutoService;
import dev.hashring.api.Circle;
import dev.hashring.api.CircleProvider;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Options;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Provides the {@code slots} circle, the default. */
@AutoService(CircleProvider.class)
public final class SlotsProvider implements CircleProvider {
  private static final String SLOTS = "slots";
  static final int MAX_SLOT_COUNT = 1 << 24;
  private static final double MIN_WEIGHT = 1e-100;

  /** A 256 kB table, which fits in a CPU core's L2 cache and balances 100 members evenly. */
  static final int DEFAULT_SLOT_COUNT = 1 << 18;

  /** With fewer slots per member, a typical member's share varies by more than 25%. */
  private static final int MIN_SLOTS_PER_MEMBER = 16;

  /** Called by the service loader. */
  public SlotsProvider() {}

  @Override
  public String name() {
    return "slots";
  }

  @Override
  public Set<String> options() {
    return Set.of(SLOTS);
  }

  @Override
  public Map<String, ?> checkOptions(Options options) {
    return Map.of(SLOTS, parseSlotCount(options));
  }

  /**
   * Checks the member count and ignores weights, so that only adding a member can be rejected. A
   * low-weight member may own few slots or none, and is still a fallback for all the others.
   */
  @Override
  public void checkMembers(List<Member> members, Options options) {
    int slotCount = parseSlotCount(options);
    int minSlotCount = MIN_SLOTS_PER_MEMBER * members.size();
    if (minSlotCount > slotCount) {
      throw options.refuse(
          SLOTS,
          "is too small at "
              + slotCount
              + ": "
              + members.size()
              + " nodes would have under "
              + MIN_SLOTS_PER_MEMBER
              + " slots each; \"slots\": "
              + SlotPermutation.computeLength(minSlotCount)
              + " is sufficient, but changing slots moves nearly every key");
    }
  }

  /** Only the ratios of weights affect placement. */
  @Override
  public List<Member> canonical(List<Member> members, Options options) {
    List<Member> active =
        members.stream().filter(Member::takesKeys).sorted(Member.BY_NAME).toList();
    double maxWeight = active.stream().mapToDouble(Member::weight).max().orElse(1);
    return active.stream()
        .map(member -> member.withWeight(Math.max(MIN_WEIGHT, member.weight() / maxWeight)))
        .toList();
  }

  @Override
  public HashFunction hash(@Nullable String name, Function<String, HashFunction> installed) {
    return MixedHash.wrapIfWeak(CircleProvider.super.hash(name, installed));
  }

  @Override
  public Circle create(List<Member> members, HashFunction hash, Options options) {
    return SlotCircle.of(members, parseSlotCount(options));
  }

  @Override
  public Circle change(Circle previous, List<Member> members, HashFunction hash, Options options) {
    return ((SlotCircle) previous).withMembers(members);
  }

  private static int parseSlotCount(Options options) {
    return options.integer(SLOTS, DEFAULT_SLOT_COUNT, MIN_SLOTS_PER_MEMBER, MAX_SLOT_COUNT);
  }
}
