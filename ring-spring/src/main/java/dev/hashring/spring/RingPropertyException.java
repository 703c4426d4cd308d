package dev.hashring.spring;

import dev.hashring.api.SettingException;
import dev.hashring.core.plugin.PluginException;
import java.util.Locale;

/** Thrown at startup for an invalid property. The message begins with the property's name. */
public final class RingPropertyException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  /** The name of the property. */
  private final String property;

  /** Creates the exception. {@code reason} must not quote a value that may contain a password. */
  public RingPropertyException(String property, String reason) {
    super(property + ": " + reason);
    this.property = property;
  }

  /**
   * Translates a {@link SettingException} or {@link PluginException} to the property that caused
   * it. Any other {@code cause} is attributed to {@code prefix}.
   *
   * @param prefix the common prefix of the ring's properties
   */
  public static RingPropertyException fromSetting(String prefix, Throwable cause) {
    String field = "";
    if (cause instanceof SettingException setting) {
      field = setting.setting();
    } else if (cause instanceof PluginException plugin) {
      field = plugin.kind();
    }
    String dashedField = field.replaceAll("(?<=[a-z])(?=[A-Z])", "-").toLowerCase(Locale.ROOT);
    return of(field.isEmpty() ? prefix : prefix + "." + dashedField, cause);
  }

  /** Returns an exception for {@code property} with the message of {@code cause} as its reason. */
  public static RingPropertyException of(String property, Throwable cause) {
    var exception = new RingPropertyException(property, String.valueOf(cause.getMessage()));
    exception.initCause(cause);
    return exception;
  }

  /** Returns the name of the property, such as {@code ring.nodes[1].weight}. */
  public String property() {
    return property;
  }
}
