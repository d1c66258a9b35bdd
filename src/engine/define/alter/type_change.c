/* The most digits that a value has before its point. */
static int whole_digits(Type type) {
    static const int digits[] = {[TYPE_BOOLEAN] = 1, [TYPE_TINYINT] = 3, [TYPE_SMALLINT] = 5,
                                 [TYPE_INT] = 10,    [TYPE_BIGINT] = 19, [TYPE_LARGEINT] = 39};
    return type.id == TYPE_DECIMAL ? type.precision - type.scale : digits[type.id];
}

static bool is_wider_number(Type old, Type new) {
    if (type_is_float(old) || type_is_float(new)) {
        return new.id == TYPE_DOUBLE || (new.id == TYPE_FLOAT && old.id <= TYPE_FLOAT);
    }
    if (new.id == TYPE_DECIMAL) {
        return whole_digits(new) >= whole_digits(old) && new.scale >= old.scale;
    }
    return old.id != TYPE_DECIMAL && new.id >= old.id;
}

static bool is_longer_text(Type old, Type new) {
    return new.id == TYPE_STRING || (new.id >= old.id && new.length >= old.length);
}

/* The same shape, in which only texts grow. */
static bool is_longer_nesting(Type old, Type new) {
    if (type_is_text(old) && type_is_text(new)) {
        return is_longer_text(old, new);
    }
    if (!type_is_nested(old) || old.id != new.id || old.length != new.length) {
        return type_equal(old, new);
    }
    for (size_t index = 0; index < old.length; index++) {
        const TypeField *before = &old.fields[index];
        const TypeField *after = &new.fields[index];
        if (!is_longer_nesting(before->type, after->type) ||
            (old.id == TYPE_STRUCT && strcasecmp(before->name, after->name) != 0)) {
            return false;
        }
    }
    return true;
}

bool type_may_become(Type old, Type new) {
    if (type_is_packed(old) || old.id == TYPE_STRING) {
        return is_longer_nesting(old, new);
    }
    if (type_is_text(old)) {
        return type_is_text(new) ? is_longer_text(old, new)
                                 : !type_is_packed(new) || new.id == TYPE_JSON;
    }
    if (type_is_text(new)) {
        return true;
    }
    if (type_is_temporal(new)) {
        bool loses_digits = new.id == TYPE_DATETIME && new.scale < old.scale;
        return (type_is_temporal(old) && !loses_digits) || old.id == TYPE_INT ||
               old.id == TYPE_BIGINT;
    }
    bool are_numbers = old.id <= TYPE_DECIMAL && new.id <= TYPE_DECIMAL;
    return are_numbers && is_wider_number(old, new);
}
