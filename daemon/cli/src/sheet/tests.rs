use super::*;

fn rows(bytes: &[u8], encoding: Option<&str>) -> Result<Vec<(u32, String)>> {
    let options = Options { sheet: None, encoding: encoding.map(Into::into) };
    let rows = rows_in(bytes, &options, &["우편 번호".into(), "Name".into()])?;
    Ok(rows.into_iter().map(|row| (row.number, row.cells.join("|"))).collect())
}

const CLEAN: &str = "Name,우편 번호,Note\n\"Kim, 민수\",00501,\n\"a \"\"b\"\"\nc\",7,x\n";

#[test]
fn a_file_as_people_save_it_gives_the_same_cells() {
    let cells =
        |rows: Result<Vec<(u32, String)>>| rows.unwrap().into_iter().map(|(_, it)| it).collect::<Vec<_>>();
    let expected = ["00501|Kim, 민수", "7|a \"b\"\nc"];
    let separated = |mark: &str| CLEAN.replace(", ", "\0").replace(',', mark).replace('\0', ", ");
    for text in [
        CLEAN.to_owned(),
        separated(";"),
        separated("\t"),
        format!("sep=;\n{}", separated(";")),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        format!("Customers, May\nName\n\n{CLEAN},,\n \n"),
        CLEAN.replace("Name,우편 번호", &" NAME\u{a0},우편  번호 ".nfd().collect::<String>()),
        CLEAN.replace("Note\n", "Note,\n").trim_end().to_owned(),
    ] {
        assert_eq!(cells(rows(text.as_bytes(), None)), expected, "{text:?}");
    }
    assert_eq!(cells(rows("Name, 우편 번호\nKim, 007".as_bytes(), None)), ["007|Kim"]);
    let utf_16: Vec<u8> =
        format!("\u{feff}{}", separated("\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(cells(rows(&utf_16, None)), expected);
    let (korean, ..) = encoding_rs::EUC_KR.encode(CLEAN);
    assert_eq!(cells(rows(&korean, Some("CP949"))), expected);
    let error = rows(&korean, None).unwrap_err();
    assert!(error.message.contains("encoding is not UTF-8") && error.hint.contains("cp949"), "{error}");
}

#[test]
fn rows_are_counted_as_a_spreadsheet_counts_them() {
    let numbers = rows(format!("Title\r\n\r\n{CLEAN}\n\n,,\nLee,1,\n").as_bytes(), None).unwrap();
    assert_eq!(numbers.iter().map(|(number, _)| *number).collect::<Vec<_>>(), [4, 5, 9]);
}

#[test]
fn a_mistake_is_told_with_its_place() {
    for (text, told) in [
        ("", "empty"),
        ("Name,Zip\nKim,1", "in row 1, has no column \"우편 번호\""),
        ("Name,우편 번호\n", "no rows"),
        ("Name,name,우편 번호\na,b,c", "two columns"),
        ("Name,우편 번호,Note\na,1,\nb,2", "row 3 has 2 cells"),
        ("Name,우편 번호\nKim, Jo,1", "row 2 has 3 cells"),
        ("Name,우편 번호\na,1\nb,\"2\nc,3", "row 3 has a quote"),
        ("Name,우편 번호,Note\na,1,\n합계,1,", "row 3 looks like a total"),
        ("PK\x03\x04", "not a sound .xlsx"),
    ] {
        let error = rows(text.as_bytes(), None).unwrap_err();
        assert!(error.message.contains(told), "{text:?}: {error}");
    }
}
