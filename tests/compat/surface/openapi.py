"""Facts about the HTTP API. Fields go by their path, since a client never sees a schema's name."""


def facts(document):
    schemas = document["components"]["schemas"]
    yield from _of_schema("HTTP error", schemas["Error"], schemas, is_input=False)
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            yield route
            yield f"{route} is named {operation['operationId']}"
            for parameter in operation.get("parameters", ()):
                yield f"{route} takes {parameter['name']} in the {parameter['in']}"
                if parameter.get("required"):
                    yield f"{route} requires {parameter['name']}"
            if body := operation.get("requestBody"):
                if body.get("required"):
                    yield f"{route} requires a body"
                yield from _of_schema(f"{route} body", _json(body), schemas, is_input=True)
            for status, response in operation["responses"].items():
                if status != "default":
                    yield f"{route} answers {status}"
                    if "content" in response:
                        yield from _of_schema(f"{route} answer", _json(response), schemas, is_input=False)


def _json(message):
    return message["content"].get("application/json", {}).get("schema", {})  # A file's bytes have none.


def _resolved(schema, schemas):
    return schemas[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def _of_schema(place, schema, schemas, *, is_input, within=()):
    yield place
    schema = _resolved(schema, schemas)
    if schema in within:
        return
    inner = {"is_input": is_input, "within": (*within, schema)}
    if "type" in schema:
        yield f"{place} may be of type {schema['type']}"
    for value in [schema["const"]] if "const" in schema else schema.get("enum", ()):
        yield f"{place} may be {value!r}"
    for option in [*schema.get("anyOf", ()), *schema.get("oneOf", ())]:
        tag = schema.get("discriminator", {}).get("propertyName")
        kind = tag and _resolved(option, schemas)["properties"][tag].get("const")
        yield from _of_schema(f"{place}({kind})" if kind else place, option, schemas, **inner)
    for name, field in schema.get("properties", {}).items():
        yield from _of_schema(f"{place}.{name}", field, schemas, **inner)
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            yield from _of_schema(f"{place}[]", schema[key], schemas, **inner)
    for name in schema.get("required", ()):
        yield f"{place} requires {name}" if is_input else f"{place} always has {name}"
