package dev.hashring.core.store.topology;

import dev.hashring.api.RemediationHint;
import dev.hashring.api.RemediationHint.Action;
import dev.hashring.api.StoreException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The record that every node stores: the phase, the old ring and the new ring. Every later release
 * must read its format, which {@code docs/rebalancing.md} describes.
 *
 * @param passwordEnvsById the environment variable with each node's own password, by node id
 */
public record TopologyRecord(
    String storeId,
    Phase phase,
    RecordedRing oldRing,
    RecordedRing newRing,
    Map<String, String> passwordEnvsById) {
  /** Whether keys are migrating from the old ring to the new one. */
  public enum Phase {
    STABLE,
    MOVING,
    /** A migration that continues, with its imported-key sets, after a node was lost. */
    RESUMED
  }

  /**
   * The old or the new ring.
   *
   * @param serializedRing the output of {@link RingCodec}; for a shared store, a ring file on one
   *     line
   * @param nodeIds each node's id, in member order
   * @param lostIds the ids of the lost nodes, whose keys belong to their fallback nodes
   */
  public record RecordedRing(String serializedRing, List<String> nodeIds, Set<String> lostIds) {
    public RecordedRing(String serializedRing, List<String> nodeIds) {
      this(serializedRing, nodeIds, Set.of());
    }

    private RecordedRing withLostNodes(Set<String> addedLostIds) {
      return new RecordedRing(
          serializedRing,
          nodeIds,
          nodeIds.stream()
              .filter(id -> lostIds.contains(id) || addedLostIds.contains(id))
              .collect(Collectors.toUnmodifiableSet()));
    }

    boolean hasSurvivors() {
      return !lostIds.containsAll(nodeIds);
    }

    private String serialize() {
      return nodeIds.stream()
          .map(id -> lostIds.contains(id) ? LOST_PREFIX + id : id)
          .collect(Collectors.joining(" ", serializedRing + "\n", ""));
    }
  }

  private static final String MAGIC = "ring-record ";
  private static final String LOST_PREFIX = "!";
  private static final Pattern FORMAT =
      Pattern.compile(
          MAGIC + "[12]\n(\\w+)\n(STABLE|MOVING|RESUMED)\n(.+)\n(.+)\n(.+)\n(.+)((?:\n\\w+ .+)*+)",
          Pattern.UNIX_LINES);

  public static TopologyRecord parse(String serialized) {
    Matcher matcher = FORMAT.matcher(serialized);
    if (!matcher.matches()) {
      throw serialized.startsWith(MAGIC) && !serialized.matches("(?s)" + MAGIC + "[12]\n.*")
          ? new StoreException("the store's topology record is in a newer format")
              .withHints(RemediationHint.of("Upgrade Ring"))
          : createCorruptRecordException();
    }
    Map<String, String> passwordEnvsById = new HashMap<>();
    matcher
        .group(7)
        .lines()
        .map(line -> line.split(" ", 2))
        .filter(fields -> fields.length == 2)
        .forEach(fields -> passwordEnvsById.put(fields[0], fields[1]));
    return new TopologyRecord(
        matcher.group(1),
        Phase.valueOf(matcher.group(2)),
        parseRecordedRing(matcher.group(3), matcher.group(4)),
        parseRecordedRing(matcher.group(5), matcher.group(6)),
        passwordEnvsById);
  }

  static StoreException createCorruptRecordException() {
    return new StoreException("the store's topology record is corrupt")
        .withHints(RemediationHint.of("Copy the key __ring__:record from another of its servers"));
  }

  private static RecordedRing parseRecordedRing(String serializedRing, String idLine) {
    List<String> nodeIds = new ArrayList<>();
    Set<String> lostIds = new HashSet<>();
    for (String token : idLine.split(" ", -1)) {
      String id = token.startsWith(LOST_PREFIX) ? token.substring(LOST_PREFIX.length()) : token;
      nodeIds.add(id);
      if (token.startsWith(LOST_PREFIX)) {
        lostIds.add(id);
      }
    }
    return new RecordedRing(serializedRing, nodeIds, lostIds);
  }

  public boolean isMigrating() {
    return phase != Phase.STABLE;
  }

  /**
   * Returns the record that ends this migration. Its old ring only identifies the removed nodes.
   */
  TopologyRecord toStable() {
    return new TopologyRecord(
        storeId,
        Phase.STABLE,
        new RecordedRing(oldRing.serializedRing(), oldRing.nodeIds()),
        newRing,
        passwordEnvsById);
  }

  /** Marks {@code lostIds} as lost. A ring with no surviving node is replaced by the other ring. */
  TopologyRecord withLostNodes(Set<String> lostIds) {
    RecordedRing remainingOld = oldRing.withLostNodes(lostIds);
    RecordedRing remainingNew = newRing.withLostNodes(lostIds);
    if (!remainingNew.hasSurvivors() && !(isMigrating() && remainingOld.hasSurvivors())) {
      throw new StoreException("no node of the store would remain")
          .withHints(RemediationHint.of("Initialize a new store on empty servers", Action.INIT));
    }
    return new TopologyRecord(
        storeId,
        isMigrating() ? Phase.RESUMED : Phase.STABLE,
        remainingOld.hasSurvivors() ? remainingOld : remainingNew,
        remainingNew.hasSurvivors() ? remainingNew : remainingOld,
        passwordEnvsById);
  }

  public boolean isLost(String id) {
    return oldRing.lostIds().contains(id) || newRing.lostIds().contains(id);
  }

  /** Serializes this record, in format 1 if that can express it. */
  public String serialize() {
    boolean fitsFormatOne =
        phase != Phase.RESUMED
            && oldRing.lostIds().isEmpty()
            && newRing.lostIds().isEmpty()
            && passwordEnvsById.isEmpty();
    List<String> lines =
        new ArrayList<>(
            List.of(
                MAGIC + (fitsFormatOne ? 1 : 2),
                storeId,
                phase.name(),
                oldRing.serialize(),
                newRing.serialize()));
    new TreeMap<>(passwordEnvsById).forEach((id, variable) -> lines.add(id + " " + variable));
    return String.join("\n", lines);
  }
}
