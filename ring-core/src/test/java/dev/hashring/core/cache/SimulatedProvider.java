package dev.hashring.core.cache;

import dev.hashring.api.Node;
import dev.hashring.api.NodeProvider;
import dev.hashring.api.Options;
import dev.hashring.core.plugin.Plugins;
import java.net.URL;
import java.net.URLClassLoader;

/** Opens {@code simulated://NAME} for a {@link SimulatedProcess}. */
public final class SimulatedProvider implements NodeProvider {
  static final ThreadLocal<SimulatedProcess> OPENING_PROCESS = new ThreadLocal<>();

  /** The only plugins that include this provider. */
  static final Plugins PLUGINS =
      Plugins.from(
          new URLClassLoader(
              new URL[] {SimulatedProvider.class.getResource("/simulated-plugin/")},
              SimulatedProvider.class.getClassLoader()));

  @Override
  public String scheme() {
    return "simulated";
  }

  @Override
  public Node open(String name, String address, Options settings) {
    return OPENING_PROCESS.get().connect(name, address.substring("simulated://".length()));
  }
}
