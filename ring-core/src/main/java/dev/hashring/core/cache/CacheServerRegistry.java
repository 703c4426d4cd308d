package dev.hashring.core.cache;

import dev.hashring.api.Member;
import dev.hashring.api.Options;
import dev.hashring.api.SettingException;
import dev.hashring.api.StoreException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.node.Nodes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Opens and closes the servers of a ring that changes. Changes must be serialized; reads are
 * thread-safe.
 */
final class CacheServerRegistry<S extends CacheServer> {
  /** The first request of a process loads classes, and may time out. */
  private static final int FIRST_CHECK_ATTEMPTS = 2;

  private static final Duration FIRST_CHECK_MARGIN = Duration.ofSeconds(1);

  private final CacheContext context;
  private final Function<NodeSource, S> openServer;
  private volatile Map<String, S> members = Map.of();
  private volatile List<S> removedServers = List.of();
  private boolean hasRing;

  CacheServerRegistry(CacheContext context, Function<NodeSource, S> openServer) {
    this.context = context;
    this.openServer = openServer;
  }

  /** Returns the current ring's servers by member name, in its order. */
  Map<String, S> getMembers() {
    return members;
  }

  /** Returns the servers that have left the ring and are still open. */
  List<S> getRemovedServers() {
    return removedServers;
  }

  List<S> listServers() {
    return Stream.concat(members.values().stream(), removedServers.stream()).toList();
  }

  /**
   * Returns the servers of {@code ring} for {@link #setMembers}, and opens and checks the new ones.
   * If this throws, nothing has changed.
   *
   * @param findOptions gives the {@code cache} field with the overrides of the member of a name
   * @throws SettingException if a node cannot be opened
   * @throws StoreException if a server of the first ring rejects the cache
   */
  Map<String, S> openMembers(ConsistentHash<?> ring, Function<String, Options> findOptions) {
    Map<NodeSource, S> existing = new HashMap<>();
    listServers().forEach(server -> existing.put(server.source, server));
    Map<String, S> next = new LinkedHashMap<>();
    List<S> added = new ArrayList<>();
    try {
      for (Member member : ring.members()) {
        Options options = context.settings().toProviderOptions(findOptions.apply(member.name()));
        NodeSource source = NodeSource.of(member, ring.values().get(next.size()), options);
        S server = existing.get(source);
        if (server == null) {
          server = openMember(next.size(), member, source);
          added.add(server);
        }
        server.isLocal = context.settings().localZone().equals(member.zone());
        next.put(member.name(), server);
      }
      checkServers(added);
      return Collections.unmodifiableMap(next);
    } catch (RuntimeException | Error e) {
      added.forEach(CacheServer::close);
      throw e;
    }
  }

  void setMembers(Map<String, S> next) {
    Set<S> listed = new HashSet<>(next.values());
    removedServers = listServers().stream().filter(server -> !listed.contains(server)).toList();
    members = next;
    hasRing = true;
    // The user may close a node of theirs as soon as it has left the ring.
    closeRemovedServers(server -> server.source.suppliedNode() != null);
  }

  void closeRemovedServers(Predicate<S> isUnneeded) {
    List<S> unneeded = removedServers.stream().filter(isUnneeded).toList();
    if (!unneeded.isEmpty()) {
      removedServers =
          removedServers.stream().filter(server -> !unneeded.contains(server)).toList();
      unneeded.forEach(CacheServer::close);
    }
  }

  void closeAll() {
    listServers().forEach(CacheServer::close);
  }

  private S openMember(int memberIndex, Member member, NodeSource source) {
    try {
      return openServer.apply(source);
    } catch (SettingException e) {
      throw Nodes.addMemberPath(memberIndex, member, e);
    }
  }

  private void checkServers(List<S> servers) {
    Duration timeout =
        context.settings().timeout().multipliedBy(FIRST_CHECK_ATTEMPTS).plus(FIRST_CHECK_MARGIN);
    for (var check : context.runner().invokeAll(servers, this::checkServer, timeout).values()) {
      RuntimeException failure = check.getNow(Optional.empty()).orElse(null);
      if (!hasRing && failure != null && !ServerHealth.isOutage(failure)) {
        throw failure;
      }
    }
  }

  private Optional<RuntimeException> checkServer(S server) {
    RuntimeException failure = null;
    for (int attempt = 0; attempt < FIRST_CHECK_ATTEMPTS && server.tryStartPoll(); attempt++) {
      failure = server.runPoll(server::checkServer);
      if (failure == null || !ServerHealth.isOutage(failure)) {
        break;
      }
    }
    return Optional.ofNullable(failure);
  }
}
