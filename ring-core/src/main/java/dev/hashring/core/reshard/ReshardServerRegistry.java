package dev.hashring.core.reshard;

import dev.hashring.api.Member;
import dev.hashring.api.Node;
import dev.hashring.api.NodeUnavailableException;
import dev.hashring.api.Options;
import dev.hashring.api.SettingException;
import dev.hashring.api.TransferNode;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.migration.RemediationHints;
import dev.hashring.core.node.Nodes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Opens and checks the servers of ring files, merging the addresses of the same storage. */
final class ReshardServerRegistry implements AutoCloseable {
  /** Measuring a very large value blocks a server, and no client needs a short timeout. */
  private static final Options DEFAULT_OPTIONS =
      new Options("store", Map.of("timeoutMillis", 30_000));

  private final List<Node> openNodes = new ArrayList<>();
  private final Map<@Nullable String, ReshardServer> serversByAddress = new HashMap<>();
  private final Map<String, ReshardServer> serversByStorageId = new LinkedHashMap<>();
  private final Map<String, ReshardServer> serversByName = new HashMap<>();
  private final Map<String, AtomicLong> ownWriteCountsByRunId = new HashMap<>();

  /** Returns the servers of {@code config} by member name, skipping members that are down. */
  Map<String, ReshardServer> openServers(RingConfig config) {
    Map<String, ReshardServer> servers = new HashMap<>();
    List<Member> members = config.members();
    for (int i = 0; i < members.size(); i++) {
      Member member = members.get(i);
      if (!member.down()) {
        try {
          ReshardServer server =
              serversByAddress.computeIfAbsent(
                  member.address(), unused -> openServer(config, member));
          boolean isReassigned =
              serversByName.computeIfAbsent(member.name(), unused -> server) != server;
          server.memberNames.add(member.name() + (isReassigned ? " (new)" : ""));
          servers.put(member.name(), server);
        } catch (SettingException e) {
          throw config.refuse(Nodes.addMemberPath(i, member, e));
        }
      }
    }
    return servers;
  }

  /** Returns the servers in the order of their first occurrence in the ring files. */
  List<ReshardServer> listServers() {
    return List.copyOf(serversByStorageId.values());
  }

  @Override
  public void close() {
    Nodes.closeAll(openNodes);
  }

  private ReshardServer openServer(RingConfig config, Member member) {
    Node node =
        Nodes.open(
            config.plugins(), member, DEFAULT_OPTIONS.overriddenBy(config.storeFor(member.name())));
    openNodes.add(node);
    if (!(node instanceof TransferNode transferNode)) {
      throw new SettingException("address", "a reshard needs a Redis server's address");
    }
    try {
      transferNode.checkTransfers();
      return serversByStorageId.computeIfAbsent(
          transferNode.storageId(),
          unused -> new ReshardServer(transferNode, ownWriteCountsByRunId));
    } catch (NodeUnavailableException e) {
      throw RemediationHints.withStartOrCorrectAddressHint(member.name(), e);
    }
  }
}
