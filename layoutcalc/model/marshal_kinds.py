"""The members of UnmanagedType and VarEnum, by their codes in metadata."""

UNMANAGED_TYPES = {
    0x02: "Bool",
    0x03: "I1",
    0x04: "U1",
    0x05: "I2",
    0x06: "U2",
    0x07: "I4",
    0x08: "U4",
    0x09: "I8",
    0x0A: "U8",
    0x0B: "R4",
    0x0C: "R8",
    0x0F: "Currency",
    0x13: "BStr",
    0x14: "LPStr",
    0x15: "LPWStr",
    0x16: "LPTStr",
    0x17: "ByValTStr",
    0x19: "IUnknown",
    0x1A: "IDispatch",
    0x1B: "Struct",
    0x1C: "Interface",
    0x1D: "SafeArray",
    0x1E: "ByValArray",
    0x1F: "SysInt",
    0x20: "SysUInt",
    0x22: "VBByRefStr",
    0x23: "AnsiBStr",
    0x24: "TBStr",
    0x25: "VariantBool",
    0x26: "FunctionPtr",
    0x28: "AsAny",
    0x2A: "LPArray",
    0x2B: "LPStruct",
    0x2C: "CustomMarshaler",
    0x2D: "Error",
    0x2E: "IInspectable",
    0x2F: "HString",
    0x30: "LPUTF8Str",
}

VARIANT_TYPES = {
    code: f"VT_{name}"
    for first, names in (
        (0, "EMPTY NULL I2 I4 R4 R8 CY DATE BSTR DISPATCH ERROR BOOL VARIANT UNKNOWN DECIMAL"),
        (16, "I1 UI1 UI2 UI4 I8 UI8 INT UINT VOID HRESULT PTR SAFEARRAY CARRAY USERDEFINED LPSTR LPWSTR"),
        (36, "RECORD"),
        (64, "FILETIME BLOB STREAM STORAGE STREAMED_OBJECT STORED_OBJECT BLOB_OBJECT CF CLSID"),
    )
    for code, name in enumerate(names.split(), first)
}
