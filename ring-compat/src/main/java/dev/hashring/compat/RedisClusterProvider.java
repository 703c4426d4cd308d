package dev.hashring.compat;

import com.google.auto.service.AutoService;
import dev.hashring.api.Circle;
import dev.hashring.api.CircleProvider;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Options;
import dev.hashring.api.SettingException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** The primaries of a Redis Cluster, with the slots of {@code redis-cli} or given ranges. */
@AutoService(CircleProvider.class)
public final class RedisClusterProvider extends CompatibleProvider {
  private static final int SLOT_COUNT = RedisClusterCircle.SLOT_COUNT;

  /** Called by the service loader. */
  public RedisClusterProvider() {
    super("redis-cluster", RedisClusterCircle.HASH, Map.of());
  }

  @Override
  public Set<String> options() {
    return Set.of(SlotRanges.OPTION);
  }

  @Override
  public String getDefaultHashTag() {
    return "{}";
  }

  @Override
  public Map<String, ?> checkOptions(Options options) {
    Map<String, String> ranges = new HashMap<>();
    SlotRanges.parseOption(options)
        .orElse(Map.of())
        .forEach((name, slots) -> ranges.put(name, SlotRanges.formatSlots(slots)));
    ranges.values().removeIf(String::isEmpty);
    return ranges.isEmpty() ? Map.of() : Map.of(SlotRanges.OPTION, ranges);
  }

  @Override
  public boolean allowsDown() {
    return false;
  }

  @Override
  public void checkMembers(List<Member> members, Options options) {
    rejectWeights(
        members, weight -> weight != 1, "assigns slots with \"ranges\" and requires weight 1");
    if (members.size() > SLOT_COUNT) {
      throw new SettingException(
          "nodes", "redis-cluster has at most " + SLOT_COUNT + " nodes, not " + members.size());
    }
    Map<String, BitSet> unmatched = new TreeMap<>(SlotRanges.parseOption(options).orElse(Map.of()));
    members.forEach(member -> unmatched.remove(member.name()));
    unmatched.values().removeIf(BitSet::isEmpty);
    if (!members.isEmpty() && !unmatched.isEmpty()) {
      throw options.refuse(
          SlotRanges.OPTION,
          "assigns slots to \"" + unmatched.keySet().iterator().next() + "\", which is not a node");
    }
  }

  @Override
  public List<Member> canonical(List<Member> members, Options options) {
    return options.getObject(SlotRanges.OPTION).isPresent() ? sortActiveByName(members) : members;
  }

  @Override
  public Circle create(List<Member> members, HashFunction hash, Options options) {
    Map<String, BitSet> slotsByName = SlotRanges.parseOption(options).orElse(null);
    if (slotsByName == null) {
      return new RedisClusterCircle(
          IntStream.range(0, members.size()).toArray(), splitSlots(members.size()));
    }
    int[] memberIndexes = ListOrder.sortActiveIndexesByName(members);
    return new RedisClusterCircle(
        memberIndexes,
        Arrays.stream(memberIndexes)
            .mapToObj(i -> slotsByName.getOrDefault(members.get(i).name(), new BitSet()))
            .toList());
  }

  /** Splits the slots as {@code redis-cli --cluster create} does, in single precision. */
  private static List<BitSet> splitSlots(int nodeCount) {
    List<BitSet> slotSets = new ArrayList<>();
    float step = (float) SLOT_COUNT / nodeCount;
    float cursor = 0;
    int start = 0;
    for (int i = 0; i < nodeCount; i++) {
      cursor += step;
      int end = i == nodeCount - 1 ? SLOT_COUNT : Math.min(SLOT_COUNT, Math.round(cursor - 1) + 1);
      BitSet slots = new BitSet();
      slots.set(start, end);
      slotSets.add(slots);
      start = end;
    }
    return slotSets;
  }
}
