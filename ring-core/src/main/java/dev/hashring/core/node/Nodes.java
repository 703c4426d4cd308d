package dev.hashring.core.node;

import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.Member;
import dev.hashring.api.Node;
import dev.hashring.api.Options;
import dev.hashring.api.SettingException;
import dev.hashring.core.plugin.PluginException;
import dev.hashring.core.plugin.Plugins;
import java.util.Collection;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Opens nodes from their addresses, and closes them. */
public final class Nodes {
  private static final Pattern SCHEME = Pattern.compile("([a-zA-Z][a-zA-Z0-9+.-]*):.*");
  private static final Pattern PASSWORD_PARAMETER = Pattern.compile("(?i)[?&;]pass(word)?=");

  private Nodes() {}

  /**
   * Opens the node at the address of {@code member}, without waiting for its server.
   *
   * @throws SettingException if one of {@code settings} is invalid, or, with the setting path
   *     {@code address}, if the address is invalid
   */
  public static Node open(Plugins plugins, Member member, Options settings) {
    String address = requireNonNullElse(member.address(), "").strip();
    Matcher scheme = SCHEME.matcher(address);
    if (!scheme.matches()) {
      throw new SettingException(
          "address", "it needs an \"address\" such as redis://127.0.0.1:6379 or memory:");
    }
    if (containsPassword(address)) {
      throw new SettingException(
          "address",
          "an address is shown and stored, so it must not hold a password; name an environment variable in \"passwordEnv\"");
    }
    try {
      return plugins.store(scheme.group(1)).open(member.name(), address, settings);
    } catch (PluginException e) {
      throw new SettingException("address", String.valueOf(e.getMessage()));
    }
  }

  /**
   * Adds the member's name and its path in the ring file to an address {@code error} from {@link
   * #open}. Returns any other error unchanged.
   */
  public static SettingException addMemberPath(
      int memberIndex, Member member, SettingException error) {
    return error.setting().equals("address")
        ? new SettingException(
            "nodes[" + memberIndex + "].address",
            "node \"" + member.name() + "\": " + error.getMessage())
        : error;
  }

  /** Closes every node, then throws the first failure with any others suppressed. */
  public static void closeAll(Collection<? extends Node> nodes) {
    RuntimeException firstFailure = null;
    for (Node node : nodes) {
      try {
        node.close();
      } catch (RuntimeException e) {
        if (firstFailure == null) {
          firstFailure = e;
        } else if (firstFailure != e) {
          firstFailure.addSuppressed(e);
        }
      }
    }
    if (firstFailure != null) {
      throw firstFailure;
    }
  }

  private static boolean containsPassword(String address) {
    int secondColonIndex = address.indexOf(':', address.indexOf(':') + 1);
    return (secondColonIndex > 0 && secondColonIndex < address.lastIndexOf('@'))
        || PASSWORD_PARAMETER.matcher(address).find();
  }
}
