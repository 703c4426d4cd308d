package dev.hashring.core.zone;

import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.Member;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The zone rule: a replica list consists of rounds, and each round has one entry for every zone
 * that still has an unused {@linkplain Member#takesKeys available} member. Immutable.
 *
 * <p>Zones are indexed in order of first appearance in the member list.
 */
public final class ZoneLayout {
  private final boolean[] unavailable;
  private final int[] zoneIndexes;
  private final int[] availableCountsByZone;
  private final int[] roundOffsets;
  private final int zoneCount;

  /** Computes the layout of {@code members}. */
  public ZoneLayout(List<Member> members) {
    unavailable = new boolean[members.size()];
    Map<String, Integer> indexesByName = new HashMap<>();
    zoneIndexes = new int[members.size()];
    availableCountsByZone = new int[members.size()];
    roundOffsets = new int[members.size() + 1];
    for (int i = 0; i < zoneIndexes.length; i++) {
      Member member = members.get(i);
      zoneIndexes[i] =
          indexesByName.computeIfAbsent(getZoneName(member), name -> indexesByName.size());
      if (member.takesKeys()) {
        int round = availableCountsByZone[zoneIndexes[i]]++;
        roundOffsets[round + 1]++;
      } else {
        unavailable[i] = true;
      }
    }
    for (int round = 1; round < roundOffsets.length; round++) {
      roundOffsets[round] += roundOffsets[round - 1];
    }
    zoneCount = indexesByName.size();
  }

  /** Returns the zone of {@code member}. Members without a zone share the empty name. */
  public static String getZoneName(Member member) {
    return requireNonNullElse(member.zone(), "");
  }

  public int getZoneIndex(int memberIndex) {
    return zoneIndexes[memberIndex];
  }

  public int getZoneCount() {
    return zoneCount;
  }

  /** Returns a new array that is true at the index of each unavailable member. */
  boolean[] copyUnavailableFlags() {
    return unavailable.clone();
  }

  /** Returns the number of available members, which is the length of a full replica list. */
  public int getAvailableCount() {
    return roundOffsets[zoneIndexes.length];
  }

  /** Returns whether the available members are all in one zone, or each in a zone of its own. */
  public boolean preservesPreferenceOrder() {
    return roundOffsets[1] == 1 || roundOffsets[1] == getAvailableCount();
  }

  /** Returns the index in a replica list at which {@code round} starts. */
  public int getRoundOffset(int round) {
    return roundOffsets[round];
  }

  /** Returns whether {@code round} has an entry for the zone at {@code zoneIndex}. */
  public boolean isInRound(int zoneIndex, int round) {
    return round < availableCountsByZone[zoneIndex];
  }
}
