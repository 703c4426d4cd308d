package dev.hashring.core.store.rebalance;

import dev.hashring.api.Member;
import dev.hashring.api.Node;
import dev.hashring.api.SettingException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.store.client.NodeClient;
import dev.hashring.core.store.client.NodeClientRegistry;
import dev.hashring.core.store.client.NodeSettings;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The target ring of a rebalance or an initialization, with a client for each node. Closing it
 * discards the clients that were never registered, and leaves nodes that were passed in code open.
 */
public final class TargetRing implements AutoCloseable {
  /** The ring as a topology record stores it, with every member up. */
  public final ConsistentHash<Member> ring;

  private final NodeClientRegistry clients;
  private final NodeSettings settings;
  private final Map<String, NodeClient> clientsByName = new LinkedHashMap<>();

  /** The clients that this object opened, each mapped to whether its node was passed in code. */
  private final Map<NodeClient, Boolean> openedClients = new LinkedHashMap<>();

  /**
   * Opens the nodes of {@code sourceRing}.
   *
   * @param existingClients the store's clients, which are reused for members with the same name and
   *     address
   * @throws SettingException if a member has no node and no usable address
   */
  public TargetRing(
      NodeClientRegistry clients,
      NodeSettings settings,
      ConsistentHash<?> sourceRing,
      List<NodeClient> existingClients) {
    if (sourceRing.members().stream().allMatch(member -> member.weight() == 0)) {
      throw new SettingException(
          "nodes", "a store needs a node with a positive weight; add another node first");
    }
    this.clients = clients;
    this.settings = settings;
    this.ring = markAllUp(sourceRing);
    Map<List<String>, NodeClient> existingByNameAndAddress = new HashMap<>();
    existingClients.forEach(
        client ->
            existingByNameAndAddress.put(List.of(client.getName(), client.getAddress()), client));
    try {
      for (int i = 0; i < ring.members().size(); i++) {
        Member member = ring.members().get(i);
        NodeClient client =
            existingByNameAndAddress.get(List.of(member.name(), NodeClient.getAddress(member)));
        clientsByName.put(
            member.name(), reuseOrOpenClient(i, member, sourceRing.values().get(i), client));
      }
      requireAllSharedOrAllInProcess(
          Stream.concat(existingClients.stream(), clientsByName.values().stream()));
    } catch (RuntimeException e) {
      close();
      throw e;
    }
    clients.pin(clientsByName.values());
  }

  private static ConsistentHash<Member> markAllUp(ConsistentHash<?> ring) {
    if (ring.members().stream().anyMatch(Member::down)) {
      return ring.placement()
          .ringOf(ring.members().stream().map(member -> member.withDown(false)).toList());
    }
    Iterator<Member> members = ring.members().iterator();
    return ring.map(value -> members.next());
  }

  private NodeClient reuseOrOpenClient(
      int memberIndex, Member member, Object value, @Nullable NodeClient existingClient) {
    if (existingClient != null) {
      if (value instanceof Node && existingClient.getPlainNode().orElse(null) != value) {
        throw new SettingException(
            "nodes", "another node is already named \"" + member.name() + "\"; choose a new name");
      }
      return existingClient;
    }
    NodeClient client = clients.openClient(memberIndex, member, value, settings);
    openedClients.put(client, value instanceof Node);
    return client;
  }

  private static void requireAllSharedOrAllInProcess(Stream<NodeClient> allClients) {
    if (allClients.map(client -> client.getPlainNode().isPresent()).distinct().count() > 1) {
      throw new SettingException(
          "nodes", "a store's nodes must be all on shared servers or all in this process");
    }
  }

  public boolean isShared() {
    return getClients().get(0).getPlainNode().isEmpty();
  }

  public List<NodeClient> getClients() {
    return List.copyOf(clientsByName.values());
  }

  Optional<NodeClient> findClient(String name) {
    return Optional.ofNullable(clientsByName.get(name));
  }

  /** Returns the nodes' own password variables by node id. {@code nodeIds} is in member order. */
  Map<String, String> collectPasswordEnvs(List<String> nodeIds) {
    Map<String, String> passwordEnvsById = new HashMap<>();
    for (int i = 0; i < nodeIds.size(); i++) {
      String nodeId = nodeIds.get(i);
      settings
          .findPasswordEnv(ring.members().get(i).name())
          .ifPresent(variable -> passwordEnvsById.put(nodeId, variable));
    }
    return passwordEnvsById;
  }

  /** Transfers the clients to the store's registry, before a topology record lists their nodes. */
  void registerClients() {
    clientsByName.values().forEach(clients::register);
  }

  @Override
  public void close() {
    openedClients.forEach(clients::discardIfUnregistered);
    clients.pin(List.of());
  }
}
