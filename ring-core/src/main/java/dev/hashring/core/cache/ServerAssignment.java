package dev.hashring.core.cache;

import dev.hashring.api.Member;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * A ring, and the server that each of its members has.
 *
 * @param serverIds by member name; a member that is absent is down
 */
record ServerAssignment(RingDefinition ring, SortedMap<String, Long> serverIds) {
  /** Returns whether any member both takes keys and has a server. */
  boolean hasAvailableMember() {
    return ring.members().stream()
        .anyMatch(member -> member.takesKeys() && serverIds.containsKey(member.name()));
  }

  List<String> listDownMembers() {
    return ring.members().stream()
        .map(Member::name)
        .filter(name -> !serverIds.containsKey(name))
        .toList();
  }

  ServerAssignment retainServers(Predicate<Long> isUsable) {
    SortedMap<String, Long> retained = new TreeMap<>(serverIds);
    retained.values().removeIf(isUsable.negate());
    return new ServerAssignment(ring, retained);
  }

  long computeHash() {
    return RecordCodec.hashFields(ring.id(), serverIds);
  }
}
