package dev.hashring.core.store.client;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.FencedNode;
import dev.hashring.api.FencedNode.Fence;
import dev.hashring.api.Member;
import dev.hashring.api.Node;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.OutcomeUnknownException;
import dev.hashring.api.PreparedCall;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.RemediationHint.Action;
import dev.hashring.api.ReplicationStatus;
import dev.hashring.api.Reply;
import dev.hashring.api.Request;
import dev.hashring.api.StoreException;
import dev.hashring.core.concurrent.Scheduler;
import dev.hashring.core.health.HealthMonitor;
import dev.hashring.core.health.HealthPolicy;
import dev.hashring.core.migration.RemediationHints;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The client of one node. After two consecutive failures of a shared server, calls fail fast until
 * a probe succeeds. Thread-safe.
 */
public final class NodeClient {
  /**
   * Keys are never rerouted, so flapping is harmless, and one successful probe readmits a server.
   */
  private static final HealthPolicy HEALTH_POLICY = HealthPolicy.of(2, 1, Duration.ofMillis(100));

  private final Member member;
  private final @Nullable FencedNode node;

  /** Why {@link #node} is null. */
  private final @Nullable StoreException openFailure;

  private final @Nullable HealthMonitor health;
  private volatile boolean markedDown;
  private volatile boolean retired;

  NodeClient(Member member, FencedNode node, Scheduler scheduler) {
    this.member = member;
    this.node = node;
    this.openFailure = null;
    // A plain node may be a nested store, where one key's failure implies nothing about the others.
    this.health =
        node instanceof InProcessNode
            ? null
            : HealthMonitor.start(
                "node \"" + getName() + "\"", HEALTH_POLICY, this::probe, up -> {}, scheduler);
  }

  /** Creates the client of a recorded node that this process's settings cannot open. */
  NodeClient(Member member, StoreException openFailure) {
    this.member = member;
    this.node = null;
    this.openFailure = openFailure;
    this.health = null;
  }

  public String getName() {
    return member.name();
  }

  /** Returns the address, or the empty string for a node that was passed in code. */
  public String getAddress() {
    return getAddress(member);
  }

  public static String getAddress(Member member) {
    return requireNonNullElse(member.address(), "").strip();
  }

  /** Returns the underlying plain node, or empty for a shared server. */
  public Optional<Node> getPlainNode() {
    return node instanceof InProcessNode inProcess
        ? Optional.of(inProcess.delegate)
        : Optional.empty();
  }

  /** Returns the node without health tracking, for local operations and for starting scans. */
  public FencedNode getNode() {
    if (node == null) {
      StoreException failure = requireNonNull(openFailure);
      throw new StoreException(failure.description()).withHints(failure.hints());
    }
    return node;
  }

  public boolean canExpire() {
    return node == null || node.canExpire();
  }

  /** Returns false while calls fail fast. */
  public boolean isUp() {
    return !markedDown && (health == null || health.isUp());
  }

  public boolean isMarkedDown() {
    return markedDown;
  }

  /** Sends one request. As {@link #callIfHealthy(Function)}, but allocates no lambda. */
  public Reply callIfHealthy(Fence fence, Request request) {
    requireUp();
    try {
      return recordSuccess(getNode().call(fence, request, false));
    } catch (RuntimeException e) {
      throw recordFailure(e);
    }
  }

  /** Applies {@code action} to the node, or fails fast if the node is down. */
  public <R> R callIfHealthy(Function<FencedNode, R> action) {
    requireUp();
    return callAndRecordOutcome(action);
  }

  /** As {@link #callIfHealthy(Function)}. Only completing the call throws. */
  public <R> PreparedCall<R> prepareIfHealthy(Function<FencedNode, PreparedCall<R>> preparation) {
    try {
      requireUp();
      return preparation
          .apply(getNode())
          .wrap(call -> callAndRecordOutcome(unused -> call.complete()));
    } catch (RuntimeException e) {
      return () -> {
        throw e;
      };
    }
  }

  /**
   * Applies {@code action} even if the node is down, as administrative checks must. Success
   * readmits the node.
   */
  public <R> R callIgnoringHealth(Function<FencedNode, R> action) {
    R result = callAndRecordOutcome(action);
    if (health != null) {
      health.readmit();
    }
    return result;
  }

  /** As {@link #callIgnoringHealth}, for an {@code action} without a result. */
  public void runIgnoringHealth(Consumer<FencedNode> action) {
    var unused =
        callIgnoringHealth(
            fencedNode -> {
              action.accept(fencedNode);
              return true;
            });
  }

  /** As {@link FencedNode#readReplicationStatus}, which succeeds even if the node is down. */
  public Optional<ReplicationStatus> readReplicationStatus() {
    return node == null ? Optional.empty() : node.readReplicationStatus();
  }

  /** As {@link FencedNode#awaitFailover}, and readmits a node that responds again. */
  public boolean awaitFailover() {
    boolean responds = node != null && !markedDown && !retired && node.awaitFailover();
    if (responds && health != null) {
      health.readmit();
    }
    return responds;
  }

  void setMarkedDown(boolean down) {
    markedDown = down;
  }

  /** Stops the probes, and returns the node for the caller to close. */
  Stream<Node> retire() {
    retired = true;
    if (health != null) {
      health.close();
    }
    return Stream.ofNullable(getPlainNode().orElse(node));
  }

  private <R> R callAndRecordOutcome(Function<FencedNode, R> action) {
    try {
      return recordSuccess(action.apply(getNode()));
    } catch (RuntimeException e) {
      throw recordFailure(e);
    }
  }

  private void requireUp() {
    if (retired) {
      throw createRemovedException(null);
    } else if (markedDown) {
      throw NodeUnavailableException.notServing(getName(), "it is marked down", null)
          .withHints(RemediationHint.of("Remove \"down\" from the ring file, or call setDown"));
    } else if (health != null && !health.isUp()) {
      Throwable cause = health.getLastFailure();
      throw copyWithHints(
          cause instanceof NodeUnavailableException lastFailure
              ? lastFailure
              : new NodeUnavailableException(getName(), "it has stopped responding", cause));
    }
  }

  private <R> R recordSuccess(R result) {
    if (health != null) {
      health.recordSuccess();
    }
    return result;
  }

  private RuntimeException recordFailure(RuntimeException failure) {
    if (retired && !(failure instanceof OutcomeUnknownException)) {
      return createRemovedException(failure);
    } else if (failure instanceof NodeUnavailableException rollback && rollback.isRolledBack()) {
      // The server itself is healthy.
      return NodeUnavailableException.rolledBack(getName(), rollback.reason())
          .withHints(
              RemediationHints.concat(
                  rollback.hints(),
                  RemediationHints.createRollbackHints(getName(), Action.ACCEPT_ROLLBACK)));
    } else if (health == null || Thread.currentThread().isInterrupted()) {
      return failure;
    } else if (failure instanceof NodeUnavailableException unavailable) {
      health.recordFailure(failure);
      return copyWithHints(unavailable);
    } else if (failure instanceof OutcomeUnknownException) {
      health.recordFailure(failure);
    }
    return failure;
  }

  /** Copies {@code failure}, which the health monitor shares between callers, and adds hints. */
  private StoreException copyWithHints(NodeUnavailableException failure) {
    return failure.serverAnswered()
        ? NodeUnavailableException.notServing(getName(), failure.reason(), failure.getCause())
            .withHints(failure.hints())
        : new NodeUnavailableException(getName(), failure.reason(), failure.getCause())
            .withHints(
                RemediationHints.concat(
                    failure.hints(),
                    node != null && node.canFailOver()
                        ? RemediationHints.createFailoverHints(getName())
                        : RemediationHints.createUnreachableNodeHints(getName())));
  }

  private StoreException createRemovedException(@Nullable Throwable cause) {
    return NodeUnavailableException.notServing(getName(), "it was removed from the store", cause)
        .withHints(RemediationHint.of("Retry the call"));
  }

  /** An error reply counts as success, so that callers see that error and not a past outage. */
  private void probe() {
    try {
      var unused = getNode().fence();
    } catch (StoreException e) {
      if (e instanceof NodeUnavailableException) {
        throw e;
      }
    }
  }
}
