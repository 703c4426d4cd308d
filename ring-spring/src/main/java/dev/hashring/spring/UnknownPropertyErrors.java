package dev.hashring.spring;

import dev.hashring.api.SettingException;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;

/** Creates the exception for a property that could not be bound. */
final class UnknownPropertyErrors {
  private UnknownPropertyErrors() {}

  static RingPropertyException createException(ConfigurationPropertyName name) {
    return switch (name.getElement(1, Form.UNIFORM)) {
      case "cache" -> createException(name, 2, RingProperties.Cache.class);
      case "nodes" -> createException(name, 3, RingProperties.Node.class);
      case "loadbalancer" -> createException(name, 3, RingProperties.Service.class);
      default -> createException(name, 1, RingProperties.class);
    };
  }

  /**
   * The element of {@code name} at {@code index} should have named a component of {@code section}.
   */
  private static RingPropertyException createException(
      ConfigurationPropertyName name, int index, Class<? extends Record> section) {
    List<String> knownNames =
        Stream.of(section.getRecordComponents())
            .map(component -> DataObjectPropertyName.toDashedForm(component.getName()))
            .toList();
    String element =
        index < name.getNumberOfElements() ? name.getElement(index, Form.DASHED) : null;
    String reason;
    if (element == null) {
      reason = "expected nested properties instead of a value: " + String.join(", ", knownNames);
    } else if (knownNames.contains(element)) {
      reason = "wrong structure for \"" + element + "\", or an earlier list index is missing";
    } else {
      reason =
          String.valueOf(
              SettingException.unknown("", "property", element, knownNames).getMessage());
    }
    return new RingPropertyException(name.toString(), reason);
  }
}
