package dev.hashring.core.store.client;

import dev.hashring.api.Member;
import dev.hashring.api.Node;
import dev.hashring.api.Options;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.node.Nodes;
import dev.hashring.core.plugin.Plugins;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The settings of a ring file that are needed to open nodes. Immutable. */
public final class NodeSettings {
  private static final String PASSWORD_ENV = "passwordEnv";

  private final Plugins plugins;
  private final Options commonOptions;
  private final Function<String, Options> optionsByNodeName;

  private NodeSettings(
      Plugins plugins, Options commonOptions, Function<String, Options> optionsByNodeName) {
    this.plugins = plugins;
    this.commonOptions = commonOptions;
    this.optionsByNodeName = optionsByNodeName;
  }

  public static NodeSettings of(RingConfig config) {
    return new NodeSettings(config.plugins(), config.store(), config::storeFor);
  }

  /** Returns the settings of a store that has no ring file. */
  public static NodeSettings createDefault() {
    Options emptyOptions = new Options("store", Map.of());
    return new NodeSettings(Plugins.installed(), emptyOptions, name -> emptyOptions);
  }

  /** Returns these settings, with the per-node password variables of {@code config}. */
  public NodeSettings withPasswordsOf(RingConfig config) {
    NodeSettings overrides = of(config);
    return new NodeSettings(
        plugins,
        commonOptions,
        name ->
            overrides.findPasswordEnv(name).isPresent()
                ? commonOptions.overriddenBy(config.storeFor(name))
                : optionsByNodeName.apply(name));
  }

  public Plugins getPlugins() {
    return plugins;
  }

  /** Returns the prefix of every key on the servers. */
  public String getPrefix() {
    return commonOptions.text("prefix", "");
  }

  /** Returns a node's password variable, if it differs from the one that all nodes share. */
  public Optional<String> findPasswordEnv(String nodeName) {
    return Optional.of(optionsByNodeName.apply(nodeName).text(PASSWORD_ENV, ""))
        .filter(variable -> !variable.equals(commonOptions.text(PASSWORD_ENV, "")));
  }

  /**
   * Opens a node. The ring file's password variable for it takes precedence over {@code
   * recordedPasswordEnv}. That is used only if its name contains PASS, so that write access to the
   * topology record does not expose the client's other secrets.
   */
  Node openNode(Member member, @Nullable String recordedPasswordEnv) {
    Options options = optionsByNodeName.apply(member.name());
    if (recordedPasswordEnv != null
        && recordedPasswordEnv.toUpperCase(Locale.ROOT).contains("PASS")
        && findPasswordEnv(member.name()).isEmpty()) {
      options =
          options.overriddenBy(new Options("store", Map.of(PASSWORD_ENV, recordedPasswordEnv)));
    }
    return Nodes.open(plugins, member, options);
  }
}
