package dev.hashring.core.migration;

import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.RemediationHint.Action;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The remediation hints that several classes share. Harmless hints precede destructive ones. */
public final class RemediationHints {
  private RemediationHints() {}

  /** Returns the hints for a store's node whose server does not respond. */
  public static List<RemediationHint> createUnreachableNodeHints(String nodeName) {
    return List.of(
        RemediationHint.of("Start it"),
        RemediationHint.of(
            "If it has moved or its replica was promoted, put the new address in the ring file and record it",
            Action.READDRESS),
        createDeclareLostHint(nodeName));
  }

  /** As {@link #createUnreachableNodeHints}, for a node whose address stays valid in a failover. */
  public static List<RemediationHint> createFailoverHints(String nodeName) {
    return List.of(
        RemediationHint.of("Retry once a replica has been promoted"),
        createDeclareLostHint(nodeName));
  }

  private static RemediationHint createDeclareLostHint(String nodeName) {
    return new RemediationHint(
        "Only if its data is permanently lost, continue without it and any other such node",
        Action.DECLARE_LOST,
        nodeName);
  }

  /** Returns the hints for a node that was rolled back. The last one has {@code acceptAction}. */
  public static List<RemediationHint> createRollbackHints(String nodeName, Action acceptAction) {
    return List.of(
        RemediationHint.of("If a newer append-only file or replica has its data, restore that"),
        new RemediationHint(
            "Otherwise continue without its latest writes", acceptAction, nodeName));
  }

  /** Returns a node's own hints followed by {@code addedHints}, without duplicates. */
  public static List<RemediationHint> concat(
      List<RemediationHint> nodeHints, List<RemediationHint> addedHints) {
    return Stream.concat(nodeHints.stream(), addedHints.stream()).distinct().toList();
  }

  /**
   * Returns the exception for an address that no topology record lists, and that therefore cannot
   * be declared lost. If its server did not respond, this is a copy of {@code failure} in which one
   * hint replaces {@link #createUnreachableNodeHints}.
   */
  public static NodeUnavailableException withStartOrCorrectAddressHint(
      String nodeName, NodeUnavailableException failure) {
    if (failure.serverAnswered()) {
      return failure;
    }
    List<RemediationHint> nodeHints = new ArrayList<>(failure.hints());
    nodeHints.removeAll(createUnreachableNodeHints(nodeName));
    NodeUnavailableException copy =
        new NodeUnavailableException(nodeName, failure.reason(), failure.getCause());
    copy.withHints(
        concat(nodeHints, List.of(RemediationHint.of("Start it, or correct its \"address\""))));
    return copy;
  }
}
