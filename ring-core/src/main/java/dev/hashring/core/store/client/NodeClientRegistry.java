package dev.hashring.core.store.client;

import dev.hashring.api.FencedNode;
import dev.hashring.api.Member;
import dev.hashring.api.Node;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.SettingException;
import dev.hashring.api.StoreException;
import dev.hashring.core.concurrent.TaskRunner;
import dev.hashring.core.node.Nodes;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Owns a store's node clients. It opens one when a topology record lists its node, and closes it
 * when the node is removed.
 */
public final class NodeClientRegistry implements AutoCloseable {
  public final NodeSettings settings;
  public final TaskRunner taskRunner;

  private final Consumer<Node> releaseAction;

  // Guarded by this object's lock.
  private final Map<List<String>, NodeClient> clientsByNameAndAddress = new HashMap<>();
  private final Set<String> markedDownNames = new HashSet<>();
  private @Nullable Set<NodeClient> retainedClients;
  private Set<NodeClient> pinnedClients = Set.of();
  private CompletableFuture<?> pendingReleases = CompletableFuture.completedFuture(true);

  private volatile boolean closed;

  /** {@code releaseAction} is called with each node that has been removed from the store. */
  public NodeClientRegistry(
      NodeSettings settings, TaskRunner taskRunner, Consumer<Node> releaseAction) {
    this.settings = settings;
    this.taskRunner = taskRunner;
    this.releaseAction = releaseAction;
  }

  /**
   * Returns a new client, which the caller must {@link #register} or {@linkplain
   * #discardIfUnregistered discard}.
   *
   * @param memberIndex the member's index in its ring, for error messages
   * @param value a {@link Node} to use directly; for any other value, the member's address is
   *     opened
   * @throws SettingException if the node cannot be opened
   */
  public NodeClient openClient(
      int memberIndex, Member member, Object value, NodeSettings nodeSettings) {
    try {
      if (value instanceof FencedNode) {
        throw new SettingException(
            "address", "other processes need its address; open the store from a ring file");
      }
      return createClient(
          member, value instanceof Node node ? node : nodeSettings.openNode(member, null));
    } catch (SettingException e) {
      throw Nodes.addMemberPath(memberIndex, member, e);
    }
  }

  /**
   * Opens and registers a ring file's nodes, and returns true. It returns false at the first node
   * that is not on a shared server.
   *
   * @throws SettingException if a node cannot be opened
   */
  public boolean registerIfAllShared(List<Member> configuredMembers) {
    for (int i = 0; i < configuredMembers.size(); i++) {
      NodeClient client =
          openClient(i, configuredMembers.get(i), configuredMembers.get(i), settings);
      if (client.getPlainNode().isPresent()) {
        discardIfUnregistered(client, false);
        return false;
      }
      register(client);
    }
    return true;
  }

  /** Registers {@code client} under its name and address, unless another client has them. */
  public synchronized void register(NodeClient client) {
    requireOpen();
    client.setMarkedDown(markedDownNames.contains(client.getName()));
    clientsByNameAndAddress.putIfAbsent(List.of(client.getName(), client.getAddress()), client);
  }

  /** Retires an unregistered {@code client}, and closes its node unless {@code callerOwnsNode}. */
  public synchronized void discardIfUnregistered(NodeClient client, boolean callerOwnsNode) {
    if (!clientsByNameAndAddress.containsValue(client)) {
      client.retire().filter(node -> !callerOwnsNode).forEach(Node::close);
    }
  }

  /**
   * Returns the client of a recorded node. If the node cannot be opened, the client's calls throw
   * the reason.
   */
  public synchronized NodeClient getOrOpen(Member member, @Nullable String passwordEnv) {
    NodeClient client =
        clientsByNameAndAddress.get(List.of(member.name(), NodeClient.getAddress(member)));
    if (client == null) {
      requireOpen();
      client = openRecorded(member, passwordEnv);
      register(client);
    }
    return client;
  }

  /** Applies {@code action} to a temporary client of a server that need not be in the store. */
  public <R> R withTemporaryClient(
      Member member, @Nullable String passwordEnv, Function<NodeClient, R> action) {
    NodeClient client = openRecorded(member, passwordEnv);
    try {
      return action.apply(client);
    } finally {
      client.retire().forEach(Node::close);
    }
  }

  /** Releases, in the background, every client that is neither in {@code clients} nor pinned. */
  public synchronized void retain(Collection<NodeClient> clients) {
    Set<NodeClient> retained = Set.copyOf(clients);
    retainedClients = retained;
    for (Iterator<NodeClient> iterator = clientsByNameAndAddress.values().iterator();
        iterator.hasNext(); ) {
      NodeClient client = iterator.next();
      if (!retained.contains(client) && !pinnedClients.contains(client)) {
        iterator.remove();
        client.retire().forEach(this::releaseAsync);
      }
    }
  }

  /** Replaces the set of pinned clients, which stay open even if their nodes are removed. */
  public synchronized void pin(Collection<NodeClient> clients) {
    pinnedClients = Set.copyOf(clients);
    if (retainedClients != null) {
      retain(retainedClients);
    }
  }

  /** Blocks until every removed node has been released. */
  public void awaitReleases() {
    CompletableFuture<?> pending;
    synchronized (this) {
      pending = pendingReleases;
    }
    pending.join();
  }

  public synchronized void setDown(String name, boolean down) {
    if (down) {
      markedDownNames.add(name);
    } else {
      markedDownNames.remove(name);
    }
    clientsByNameAndAddress.values().stream()
        .filter(client -> client.getName().equals(name))
        .forEach(client -> client.setMarkedDown(down));
  }

  public boolean isClosed() {
    return closed;
  }

  public void requireOpen() {
    if (closed) {
      throw new IllegalStateException("the store is closed");
    }
  }

  /** Closes every node, even if some throw. */
  @Override
  public void close() {
    List<Node> nodes;
    synchronized (this) {
      closed = true;
      nodes = clientsByNameAndAddress.values().stream().flatMap(NodeClient::retire).toList();
      clientsByNameAndAddress.clear();
    }
    Nodes.closeAll(nodes);
  }

  private NodeClient openRecorded(Member member, @Nullable String passwordEnv) {
    try {
      return createClient(member, settings.openNode(member, passwordEnv));
    } catch (SettingException e) {
      StoreException failure =
          new StoreException("node \"" + member.name() + "\" cannot be opened: " + e.getMessage());
      if (passwordEnv != null) {
        failure.withHints(
            RemediationHint.of("Put its password in the environment variable " + passwordEnv));
      }
      return new NodeClient(member, failure);
    }
  }

  private NodeClient createClient(Member member, Node node) {
    return new NodeClient(
        member,
        node instanceof FencedNode fenced ? fenced : new InProcessNode(node),
        taskRunner.scheduler());
  }

  private void releaseAsync(Node node) {
    Runnable task =
        () -> {
          try {
            releaseAction.accept(node);
          } catch (RuntimeException e) {
            System.getLogger(NodeClientRegistry.class.getPackageName())
                .log(
                    System.Logger.Level.WARNING, "failed to close node \"" + node.name() + "\"", e);
          }
        };
    pendingReleases =
        CompletableFuture.allOf(
            pendingReleases, CompletableFuture.runAsync(task, taskRunner.executor()));
  }
}
